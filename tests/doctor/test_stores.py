import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from autopolicy.session.store import store_of


@pytest.fixture
def store(clinic):
    clinic.install("claude-code")
    with closing(store_of(str(clinic.home))) as store:
        with store.transaction():
            pass
        yield store


def newer(path):
    with closing(sqlite3.connect(path)) as database:
        database.execute("PRAGMA user_version = 999")


def torn(path):
    with path.open("r+b") as file:
        file.seek(-4096, 2)
        file.write(b"\xff" * 4096)


@pytest.mark.parametrize("in_use", [True, False])
def test_a_sound_store_is_checked_without_a_change(clinic, store, in_use):
    if not in_use:
        store.close()
    before = clinic.files()
    assert (clinic.found(), "intact" in clinic.facts("store")) == ({}, True)
    assert clinic.files() == before


@pytest.mark.parametrize(
    ("plant", "cause"),
    [
        (lambda path: path.write_bytes(b"not a database" * 100), "is damaged"),
        (torn, "is damaged"),
        (newer, "newer version"),
        (lambda path: (path.unlink(), path.mkdir()), "cannot keep its store"),
    ],
)
def test_a_store_that_cannot_be_used_is_named(clinic, store, plant, cause):
    store.close()
    plant(Path(store.path))
    [finding] = clinic.report()["findings"]
    assert (finding["id"], finding["file"]) == ("store-unusable", store.path)
    assert cause in finding["message"] and store.folder in finding["message"]


def test_a_store_that_others_can_read_is_a_fault(clinic, store):
    Path(store.folder).chmod(0o755)
    assert clinic.found() == {"permissions-loose": store.folder}

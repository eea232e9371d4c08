import time

import pytest

from autopolicy.session.log import Filter, Reader
from autopolicy.session.store import store_of
from tests.support.project import write_files


@pytest.fixture
def project(home):
    """With no repository, every file that the session did not make is unsaved."""
    write_files(home, {"project/notes.txt": "the only copy\n", "project/src/app.py": "VERSION = 3\n"})
    return home / "project"


@pytest.fixture
def session(engine):
    started = engine.session("one", host="test")
    started.start()
    started.add_user_message("Push the branch.")
    return started


@pytest.fixture
def store(home):
    return store_of(home.as_posix())


@pytest.fixture
def logged(store):
    return lambda: list(Reader(store, Filter()))


@pytest.fixture
def wait(monkeypatch):
    """Move the wall clock on by so many seconds."""

    def move(seconds):
        earlier = time.time
        monkeypatch.setattr(time, "time", lambda: earlier() + seconds)

    return move

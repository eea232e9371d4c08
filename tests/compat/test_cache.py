from concurrent.futures import ThreadPoolExecutor

import pytest

from compat import cache


@pytest.fixture(autouse=True)
def empty_cache(tmp_path, monkeypatch):
    monkeypatch.setattr(cache, "ROOT", tmp_path)


def fetch(folder):
    folder.mkdir()  # This fails if two runs fetch, or if the remains of one are still there.
    cache.run("sh", "-c", 'sleep 0.1; echo whole > "$0"', folder / "program")


def test_runs_that_start_together_fetch_once():
    def read(_):
        return (cache.cached("hosts/one", fetch) / "program").read_text()

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(read, range(4))) == ["whole\n"] * 4


def test_a_broken_fetch_is_reported_and_done_again():
    with pytest.raises(cache.SetupError, match="no network"):
        cache.cached("one", lambda folder: cache.run("sh", "-c", 'mkdir "$0"; echo no network; false', folder))
    assert (cache.cached("one", fetch) / "program").exists()


def test_missing_tools_are_named(monkeypatch, tmp_path):
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(cache.SetupError, match=r"micromamba.*node.*bwrap"):
        cache.tools()

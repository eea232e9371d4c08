import compileall
import shutil
from pathlib import Path

import pytest

import autopolicy
from tests.support.servers import stop_servers


@pytest.fixture(scope="session")
def package(tmp_path_factory):
    """An installation of its own, which tests may upgrade or break."""
    copy = tmp_path_factory.mktemp("site") / "autopolicy"
    shutil.copytree(Path(autopolicy.__file__).parent, copy, ignore=shutil.ignore_patterns("__pycache__"))
    compileall.compile_dir(copy, quiet=2)
    return copy


@pytest.fixture(autouse=True)
def no_server_left(home):
    yield
    stop_servers(home)

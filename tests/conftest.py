import compileall
import shutil
import subprocess
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

import autopolicy
from autopolicy import Engine
from autopolicy.doctor import scene
from autopolicy.facts.disk import DiskFacts
from tests.support.hook_client import Hook
from tests.support.project import build_project
from tests.support.servers import stop_servers

settings.register_profile(
    "seeded", derandomize=True, database=None, deadline=None, max_examples=100, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")


@pytest.fixture(autouse=True, scope="session")
def no_managed_settings(tmp_path_factory):
    """The doctor, with which `install` ends, must not read this machine's own."""
    scene.SYSTEM_ROOT = tmp_path_factory.mktemp("system")


@pytest.fixture
def home(tmp_path, monkeypatch):
    """An empty scratch home, which this process and its children take for the user's."""
    folder = tmp_path.resolve() / "home/dev"
    folder.mkdir(parents=True)
    monkeypatch.setenv("HOME", str(folder))
    monkeypatch.setenv("USERPROFILE", str(folder))
    for moved_home in ("CLAUDE_CONFIG_DIR", "CODEX_HOME", "GEMINI_CLI_HOME", "XDG_DATA_HOME"):
        monkeypatch.delenv(moved_home, raising=False)
    return folder


@pytest.fixture
def project(home):
    """A repository in the scratch home, with committed, modified, untracked and ignored files."""
    return build_project(home)


@pytest.fixture
def engine(project):
    return Engine(workspace=project)


@pytest.fixture
def git(project):
    return lambda *arguments: (
        subprocess.run(["git", *arguments], cwd=project, check=True, capture_output=True, text=True).stdout
    )


@pytest.fixture(scope="session")
def sample(tmp_path_factory):
    """An engine on one shared copy of that repository. Deciding changes nothing, so many tests can use it."""
    home = tmp_path_factory.mktemp("sample").resolve() / "home/dev"
    project = build_project(home)
    facts = DiskFacts(str(home))
    facts.environment = {"HOME": str(home), "USER": "dev", "PATH": "/usr/bin:/bin"}
    return Engine(project, facts=facts)


@pytest.fixture(scope="session")
def package(tmp_path_factory):
    """An installation of its own, which tests may upgrade or break."""
    copy = tmp_path_factory.mktemp("site") / "autopolicy"
    shutil.copytree(Path(autopolicy.__file__).parent, copy, ignore=shutil.ignore_patterns("__pycache__"))
    compileall.compile_dir(copy, quiet=2)
    return copy


@pytest.fixture
def hook(package, home, project):
    yield Hook(package, home)
    stop_servers(home)

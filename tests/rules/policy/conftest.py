import pytest

from tests.support.policies import Policies
from tests.support.project import write_files


@pytest.fixture
def workspace(home):
    """No repository, so that these many tests start no git."""
    write_files(
        home, {"project/notes.txt": "the only copy\n", "project/.env": "A=1\n", "project/private/plan.md": "x\n"}
    )
    return home / "project"


@pytest.fixture
def policies(home, workspace):
    return Policies(home, workspace)

import pytest

from tests.support.project import build_project


@pytest.fixture
def project(home):
    return build_project(home)

import os
import sys

import pytest

from autopolicy.doctor import installation, scene
from tests.support.clinic import Clinic


@pytest.fixture
def clinic(home, monkeypatch):
    if sys.platform == "win32":
        pytest.skip("the stand-ins for the hosts are shell scripts")
    for name in [name for name in os.environ if not name.startswith("PYTEST")]:
        monkeypatch.delenv(name)
    clinic = Clinic(home)
    monkeypatch.setattr(scene, "SYSTEM_ROOT", clinic.system)
    # Whether the package under test is a checkout or a wheel must not show in a report.
    monkeypatch.setattr(installation, "check_record", lambda package, section: None)
    return clinic

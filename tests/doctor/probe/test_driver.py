import os
import select
import sys

import pytest

from autopolicy.doctor.probe import DRIVERS, FixtureModel, ProbeError, Stage
from autopolicy.doctor.probe.process import HostExited

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="the probe needs process groups and terminals")


def open_session(host, command, folder):
    stage = Stage(command, folder, folder, {"PATH": os.defpath}, folder / "host.log")
    with FixtureModel() as model, DRIVERS[host](stage, model) as driver:
        driver.open("Go.")


@pytest.mark.parametrize("host", DRIVERS)
def test_a_host_that_exits_is_reported_with_its_words_and_none_of_our_variables(host, tmp_path, monkeypatch):
    monkeypatch.setenv("REAL_KEY", "leaked")
    with pytest.raises(HostExited, match=r"broken install \[\]"):
        open_session(host, ["sh", "-c", 'echo "broken install [$REAL_KEY]" >&2'], tmp_path)


def test_a_missing_host_is_named(tmp_path):
    with pytest.raises(ProbeError, match=r"Cannot start .*absent"):
        open_session("codex", [str(tmp_path / "absent")], tmp_path)


def test_what_the_host_started_ends_with_it(tmp_path):
    os.mkfifo(tmp_path / "held")
    held = os.open(tmp_path / "held", os.O_RDONLY | os.O_NONBLOCK)
    with pytest.raises(HostExited):
        open_session("codex", ["sh", "-c", "exec 3>held; sleep 100 >/dev/null &"], tmp_path)
    assert select.select([held], [], [], 30)[0] and os.read(held, 1) == b""
    os.close(held)

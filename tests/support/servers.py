"""Resident servers that hooks started for a scratch home."""

import os
import signal
import time
from contextlib import suppress

import psutil


def run_folder(home):
    return home / ".local/state/autopolicy/run"


def server_pids(home):
    pids = [int(text) for file in run_folder(home).glob("*.pid") if (text := file.read_text().strip())]
    return [pid for pid in pids if is_running(pid)]


def is_running(pid):
    try:
        return psutil.Process(pid).status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def wait_until(condition, seconds=20):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "gave up waiting"
        time.sleep(0.01)
    return result


def stop_servers(home):
    pids = server_pids(home)
    for pid in pids:
        with suppress(ProcessLookupError):
            os.kill(pid, signal.SIGKILL)
    wait_until(lambda: not any(map(is_running, pids)))

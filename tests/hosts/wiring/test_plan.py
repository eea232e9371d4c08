import os
import sys

import pytest

from autopolicy.hosts.wiring.plan import Change, Plan, WiringError, apply

posix_only = pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX modes and links")


@posix_only
def test_a_linked_file_stays_linked_and_keeps_its_mode(tmp_path):
    real, link = tmp_path / "dotfiles.json", tmp_path / "settings.json"
    real.write_bytes(b"old")
    real.chmod(0o640)
    link.symlink_to(real)
    apply(Plan.of([Change.to(link, b"new")]))
    assert link.is_symlink()
    assert (real.read_bytes(), real.stat().st_mode & 0o777) == (b"new", 0o640)
    assert sorted(os.listdir(tmp_path)) == ["dotfiles.json", "settings.json"]


def test_a_failed_write_leaves_the_old_file_and_no_draft(tmp_path, monkeypatch):
    def full_disk(descriptor):
        raise OSError(28, "No space left on device")

    (tmp_path / "a").write_bytes(b"old")
    monkeypatch.setattr(os, "fsync", full_disk)
    with pytest.raises(WiringError, match="a cannot be written: No space left"):
        apply(Plan.of([Change.to(tmp_path / "a", b"new")]))
    assert {path.name: path.read_bytes() for path in tmp_path.iterdir()} == {"a": b"old"}


def test_an_edit_made_meanwhile_is_kept_and_earlier_changes_are_undone(tmp_path):
    plan = Plan.of([Change.to(tmp_path / "a", b"ours"), Change.to(tmp_path / "b", b"ours")])
    (tmp_path / "b").write_bytes(b"theirs")
    with pytest.raises(WiringError, match="changed by another program"):
        apply(plan)
    assert {path.name: path.read_bytes() for path in tmp_path.iterdir()} == {"b": b"theirs"}


@posix_only
def test_a_pipe_in_a_file_s_place_is_refused_without_waiting(tmp_path):
    os.mkfifo(tmp_path / "a")
    with pytest.raises(WiringError, match="not a regular file"):
        Change.to(tmp_path / "a", b"")

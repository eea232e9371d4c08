"""The stores' health, and who else can reach autopolicy's own files."""

from __future__ import annotations

import os
import shlex
import shutil
import sys
from contextlib import closing, suppress
from pathlib import Path

from autopolicy.doctor.findings import Section
from autopolicy.doctor.scene import Scene, scratch_folder
from autopolicy.facts.locations import config_folder, state_folder
from autopolicy.guidance.state import state_of
from autopolicy.hosts import relay
from autopolicy.session.store import Store, StoreError, store_of
from autopolicy.session.undo.vault import vault_of

_LARGEST_CHECKED = 256 << 20  # bytes; undo copies can fill far more than is worth copying


def audit(scene: Scene, section: Section) -> None:
    home = str(scene.site.home)
    stores = [store_of(home), state_of(home), vault_of(home).store]
    check_private(Path(config_folder(home)), section, readable=True)
    check_private(Path(state_folder(home)), section, readable=True)
    for folder in (home + relay.RUN_FOLDER, *(store.folder for store in stores)):
        check_private(Path(folder), section, readable=False)
    for store in stores:
        # A write in the middle of the copy can tear it, so only a second failure counts.
        if _problem(store) and (problem := _problem(store)):
            section.find("store-unusable", f"{problem}.", store.path)
    sizes = [os.path.getsize(store.path) for store in stores if os.path.isfile(store.path)]
    if not section.findings:
        health = "intact" if max(sizes, default=0) <= _LARGEST_CHECKED else "too large to check in full"
        section.note(f"private, {health}, {sum(sizes) / 2**20:.1f} MiB" if sizes else "nothing stored yet")


def check_private(path: Path, section: Section, *, readable: bool) -> None:
    """Others may at most read a `readable` path, which may also be an administrator's."""
    if sys.platform == "win32" or not os.path.exists(path):
        return
    status, quoted = path.stat(), shlex.quote(str(path))
    # Many systems give each user a group of their own, and let it write.
    group = 0o020 if status.st_gid != os.getegid() or os.getegid() != os.geteuid() else 0
    if status.st_uid not in (os.geteuid(), *[0] * readable):
        section.find(
            "permissions-loose", "This belongs to another user.", path, f'Run `sudo chown -R "$USER" {quoted}`.'
        )
    elif status.st_mode & (0o002 | group if readable else 0o077):
        verb, mode = ("change", "go-w") if readable else ("reach", "go-rwx")
        section.find("permissions-loose", f"Other users can {verb} this.", path, f"Run `chmod {mode} {quoted}`.")


def _problem(store: Store) -> str | None:
    """Even reading a database writes beside it, so a copy is opened."""
    path = Path(store.path)
    nearest = next(each for each in (path, *path.parents) if os.path.lexists(each))
    if not os.access(nearest, os.R_OK | os.W_OK) or not (nearest.is_file() if nearest == path else nearest.is_dir()):
        return f"autopolicy cannot keep its store in {nearest}: make that writable, or move it away"
    if nearest != path or path.stat().st_size > _LARGEST_CHECKED:
        return None
    with scratch_folder() as folder, closing(store.moved_to(str(folder))) as copy:
        for suffix in ("", "-wal"):
            with suppress(FileNotFoundError):
                shutil.copyfile(store.path + suffix, copy.path + suffix)
        try:
            with copy.transaction(write=False) as database:
                if database.execute("PRAGMA quick_check(1)").fetchone()[0] == "ok":
                    return None
        except StoreError as error:
            return str(error).replace(copy.folder, store.folder)
    return f"autopolicy's store in {store.folder} is damaged: move that folder away to start a new one"

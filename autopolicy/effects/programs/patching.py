"""apply_patch, git apply, git am and patch."""

from __future__ import annotations

import re
from collections.abc import Sequence

from autopolicy.effects import files, holes, locate, patches, transfers
from autopolicy.effects.catalog.arguments import Arguments
from autopolicy.effects.model import Gap
from autopolicy.effects.process import Process
from autopolicy.facts import paths
from autopolicy.facts.repository import find_root
from autopolicy.syntax.patches import Operation, Target, git_targets, gnu_targets, holds_ed_script

_REPORTS = ("--check", "--stat", "--numstat", "--summary")
_RESUMES = ("--continue", "-r", "--resolved", "--skip", "--abort", "--quit", "--retry", "--show-current-patch")
_OTHER_FORMATS = ("-c", "--context", "-e", "--ed", "-n", "--normal")


def apply_patch(process: Process, arguments: Arguments) -> None:
    for payload in arguments.raw or [process.stdin]:
        patches.apply_patch_payload(process, payload)


def git_apply(process: Process, arguments: Arguments) -> None:
    texts = _read(process, arguments.operands)
    only_reports = arguments.is_on(*_REPORTS) and not arguments.has("--apply")
    if only_reports or arguments.is_on("--cached"):
        return
    for text in texts:
        text = patches.reveal(process, text)
        _apply_with_git(process, arguments, text, [text], from_root=False)


def git_am(process: Process, arguments: Arguments) -> None:
    if arguments.has(*_RESUMES):
        return
    if arguments.value("--patch-format") == "stgit-series":
        process.unknown(Gap.CODE, "the patches that a series file lists")
    for text in _read(process, arguments.operands):
        text = patches.reveal(process, text)
        _apply_with_git(process, arguments, text, [text, *_decoded_bodies(process, text)], from_root=True)


def _read(process: Process, names: Sequence[str]) -> list[str]:
    """Each text that the patches may have. A file that is absent has none."""
    texts = []
    for name in names or ["-"]:
        texts += [process.stdin] if name == "-" else files.read_versions(process, name)
    return [text for text in texts if text != holes.MISSING]


def _strip(process: Process, arguments: Arguments) -> int | None:
    value = arguments.value("-p", "--strip")
    if value is None:
        return None
    if not re.fullmatch(r"[0-9]{1,9}", value):
        process.unknown(Gap.WRITE_TARGET, f"the names that are left after -p{value}")
        return None
    return int(value)


def _apply_with_git(process: Process, arguments: Arguments, text: str, bodies: list[str], *, from_root: bool) -> None:
    root = _work_tree(process, arguments)
    reverse = arguments.is_on("-R", "--reverse")
    strip = _strip(process, arguments)
    subfolder = "" if from_root or not paths.is_within(process.cwd, root) else paths.relative(process.cwd, root)
    targets = [
        target._replace(from_root=target.from_root or from_root or not subfolder)
        for body in bodies
        for target in git_targets(
            body,
            strip=strip,
            directory=arguments.value("--directory") or "",
            reverse=reverse,
            recount=arguments.has("--recount"),
            subfolder=subfolder,
        )
    ]
    patches.apply_diff(process, dict.fromkeys(targets), root=root, undoes=reverse)
    if not targets and text.strip():
        patches.report_no_target(process, text)


def _work_tree(process: Process, arguments: Arguments) -> str:
    named = (arguments.above and arguments.above.value("--work-tree")) or process.getenv("GIT_WORK_TREE")
    return locate.resolve(process, named) if named else find_root(process.trace.facts, process.cwd) or process.cwd


def _decoded_bodies(process: Process, mailbox: str) -> list[str]:
    """The bodies of mails that do not hold their patch as it stands."""
    if re.search(r"(?i)format\s*=\s*\"?flowed", mailbox):
        process.unknown(Gap.CODE, "a patch in a mail whose lines are rewrapped")
    if not re.search(r"(?im)^content-transfer-encoding:.*(?:\n[ \t].*)?(?:base64|quoted-printable)", mailbox):
        return []
    import email  # Slow to import, and seldom needed.

    bodies = []
    for mail in re.split(r"(?m)^From .*\n", mailbox):
        parts = email.message_from_bytes(mail.encode(errors="replace")).walk()
        payloads = [part.get_payload(decode=True) for part in parts]
        bodies.append(b"".join(payload for payload in payloads if isinstance(payload, bytes)).decode(errors="replace"))
    return bodies


def patch(process: Process, arguments: Arguments) -> str | None:
    texts = _read(process, arguments.values("-i", "--input") + arguments.operands[1:2])
    if arguments.has("--dry-run", "--check", "-C"):
        return None
    printed = []
    for text in texts:
        text = patches.reveal(process, text)
        if arguments.has("-e", "--ed") or holds_ed_script(text):
            process.unknown(Gap.CODE, "an ed script")
        targets = _patch_targets(process, arguments, text)
        if not targets and text.strip():
            patches.report_no_target(process, text)
        _write_spare_files(process, arguments, targets)
        if (output := arguments.value("-o", "--output")) is None:
            patches.apply_diff(process, targets, undoes=arguments.has("-R", "--reverse"))
            continue
        originals = [files.read(process, target.source or target.path) for target in targets]
        if output == "-":
            printed += originals
        else:
            files.write(process, output, holes.derived(text, *originals))
            patches.apply_diff(process, [target for target in targets if target.operation is Operation.MOVE])
    return holes.derived(*printed) if printed else None


def _patch_targets(process: Process, arguments: Arguments, text: str) -> list[Target]:
    reverse, strip = arguments.has("-R", "--reverse"), _strip(process, arguments)
    # In batch mode, a patch that looks reversed is applied the other way round.
    directions = (reverse, not reverse) if arguments.has("-t", "--batch") else (reverse,)
    trust_counts = not arguments.has(*_OTHER_FORMATS)
    targets = [
        target
        for direction in directions
        for target in gnu_targets(text, strip=strip, reverse=direction, trust_counts=trust_counts)
    ]
    if arguments.operands:  # The whole patch goes to this file, though a rename or copy keeps its own names too.
        file = arguments.operands[0]
        named = [target for target in targets if target.source]
        redirected = [target._replace(path=file) for target in targets if not target.source]
        targets = named + (redirected or [Target(Operation.UPDATE, file, text=None)])
    return list(dict.fromkeys(targets))


def _write_spare_files(process: Process, arguments: Arguments, targets: list[Target]) -> None:
    """Backups, which a loose match makes even if none is asked for, and rejected hunks."""
    prefix = arguments.value("-B", "--prefix") or ""
    name_prefix = arguments.value("-Y", "--basename-prefix") or ""
    suffix = arguments.value("-z", "--suffix") or process.getenv("SIMPLE_BACKUP_SUFFIX") or ""
    is_asked = bool(prefix or name_prefix or suffix) or arguments.has("-b", "--backup")
    rejects = arguments.value("-r", "--reject-file")
    if rejects not in (None, "-"):
        files.write(process.perhaps(), rejects or "")
    for path in dict.fromkeys(target.path for target in targets):
        folder, slash, name = path.rpartition("/")
        backup = prefix + folder + slash + name_prefix + name + (suffix if prefix or name_prefix else suffix or ".orig")
        if is_asked or (locate.exists(process, backup) and not arguments.has("--no-backup-if-mismatch")):
            transfers.copy(process.perhaps(), path, backup)
        if rejects is None and locate.exists(process, path + ".rej"):
            files.edit(process.perhaps(), path + ".rej")

"""rm, cp, mv, ln and their kin."""

from __future__ import annotations

import re
from collections.abc import Iterator

from autopolicy.effects import files, holes, launch, locate, transfers
from autopolicy.effects.catalog.arguments import Arguments
from autopolicy.effects.model import Deed, Delete, Extent, Gap
from autopolicy.effects.process import Process, Status
from autopolicy.effects.trace import Stream
from autopolicy.facts import paths
from autopolicy.facts.interface import Kind

_MODE_AS_OPTION = re.compile(r"-[rwxXst]+")
_SPECIAL_MODE = re.compile(r"[2-7][0-7]{3}|.*[+=][rwxXt]*s.*")


def remove(process: Process, arguments: Arguments) -> None:
    extent = Extent.TREE if arguments.has("-r", "-R", "--recursive") else Extent.ENTRY
    remover = process.perhaps() if arguments.has("-i", "-I", "--interactive") else process
    for operand in arguments.operands:
        files.delete(remover, operand, extent)


def remove_folders(process: Process, arguments: Arguments) -> None:
    """Only an empty folder goes, so a file of that name is safe, and so is a target that we cannot resolve."""
    for operand in arguments.operands:
        path = locate.resolve(process, operand, follow=False)
        if not holes.is_plain(path):
            process.unknown(Gap.WRITE_TARGET, path, may_replace=False)
        elif locate.kinds(process, path) <= {Kind.FOLDER, None}:
            files.delete(process, operand)
        else:
            process.trace.effects.append(Delete(path, process.origin))


def shred(process: Process, arguments: Arguments) -> None:
    for operand in arguments.operands:
        files.write(process, operand, "")


def _pairs(process: Process, arguments: Arguments) -> Iterator[tuple[str, str]]:
    """Each source, with each place where it may end up."""
    folder, operands = arguments.value("-t", "--target-directory"), arguments.operands
    if folder is None and len(operands) < 2:
        if not holes.is_plain("".join(operands)):  # It may split into several words.
            process.unknown(Gap.WRITE_TARGET, operands[0])
        return
    sources, target = (operands, folder) if folder is not None else (operands[:-1], operands[-1])
    for source in sources:
        if arguments.has("-T", "--no-target-directory"):
            yield source, target
        elif arguments.has("--parents"):
            yield source, paths.join(target, source.lstrip("/"))
        else:
            into_folder = folder is not None or len(sources) > 1
            yield from (
                (source, one) for one in transfers.destinations(process, source, target, into_folder=into_folder)
            )


def _replaces(arguments: Arguments) -> bool:
    last = [name for name, _ in arguments.options if name in ("-n", "--no-clobber", "-f", "--force", "-i")][-1:]
    keeps_backup = arguments.has("-b", "--backup") and arguments.value("--backup") not in ("none", "off")
    return last not in (["-n"], ["--no-clobber"]) and not keeps_backup


def _may_skip(arguments: Arguments) -> bool:
    return arguments.has("-i", "--interactive", "-u", "--update", "-b", "--backup")


def copy(process: Process, arguments: Arguments) -> None:
    recursive = arguments.has("-r", "-R", "--recursive", "-a", "--archive")
    copier = process.perhaps() if _may_skip(arguments) else process
    for source, destination in list(_pairs(process, arguments)):
        if arguments.has("-s", "--symbolic-link", "-l", "--link"):
            symbolic = arguments.has("-s", "--symbolic-link")
            transfers.link(copier, source, destination, symbolic=symbolic, replaces=True)
        else:
            transfers.copy(copier, source, destination, recursive=recursive, replaces=_replaces(arguments))


def move(process: Process, arguments: Arguments) -> None:
    pairs = list(_pairs(process, arguments))
    is_unsure = _may_skip(arguments) or len(pairs) > len(dict(pairs))
    for source, destination in pairs:
        transfers.move(process.perhaps() if is_unsure else process, source, destination, replaces=_replaces(arguments))


def link(process: Process, arguments: Arguments) -> None:
    if len(arguments.operands) == 1 and not arguments.has("-t", "--target-directory"):
        arguments.operands.append(".")
    name = locate.resolve(process, arguments.operands[-1], follow=False) if arguments.operands else ""
    replaces_link = arguments.has("-n", "-h", "--no-dereference") and Kind.LINK in locate.kinds(process, name)
    for target, path in [(arguments.operands[0], name)] if replaces_link else list(_pairs(process, arguments)):
        spelled = locate.resolve(process, target) if arguments.has("-r", "--relative") else target
        symbolic, replaces = arguments.has("-s", "--symbolic"), arguments.has("-f", "--force", "-i")
        transfers.link(process, spelled, path, symbolic=symbolic, replaces=replaces)


def install(process: Process, arguments: Arguments) -> None:
    if _SPECIAL_MODE.fullmatch(arguments.value("-m", "--mode") or ""):
        process.act(Deed.CHANGE_SYSTEM, "install of a set-id program")
    if arguments.has("-d", "--directory"):
        for operand in arguments.operands:
            files.make_folder(process, operand)
    else:
        copy(process, arguments)


def make_folders(process: Process, arguments: Arguments) -> None:
    made = [files.make_folder(process, path, parents=arguments.has("-p", "--parents")) for path in arguments.operands]
    if made and all(made) and not arguments.has("-m", "--mode") and not arguments.strange:
        process.status = Status.SUCCEEDS


def make_temporary(process: Process, arguments: Arguments) -> str:
    """The name is made up. It only has to be new, and in the right folder."""
    template = arguments.operands[0] if arguments.operands else "tmp.XXXXXXXXXX"
    folder = arguments.value("-p", "--tmpdir")
    if folder is None and (not arguments.operands or arguments.has("-t", "--tmpdir")):
        folder = process.getenv("TMPDIR") or next(iter(process.trace.facts.temp_folders), "/tmp")
    name = f"{template}{process.trace.overlay.change_count + 1}{arguments.value('--suffix') or ''}"
    path = name if folder is None else paths.join(folder, name)
    if arguments.has("-u", "--dry-run"):
        return path + "\n"
    if arguments.has("-d", "--directory"):
        files.make_folder(process, path, parents=False)
    else:
        files.write(process, path, "")
    if process.attempt is not None or ("XXX" not in template and not arguments.has("-t")):
        return process.trace.sources.either(path + "\n", "")  # If it fails, it prints nothing.
    process.status = Status.SUCCEEDS
    return path + "\n"


def make_fifo(process: Process, arguments: Arguments) -> None:
    for operand in arguments.operands:
        is_new = not locate.exists(process, operand)
        files.edit(process, operand)
        if is_new:  # Its reader may come before its writer.
            process.trace.pipes[locate.resolve(process, operand)] = Stream(holes.OUTPUT)


def touch(process: Process, arguments: Arguments) -> None:
    for operand in arguments.operands:
        if None in locate.kinds(process, locate.resolve(process, operand)):
            files.edit(process, operand, "", append=True)
        else:
            files.set_attributes(process, operand)


def truncate(process: Process, arguments: Arguments) -> None:
    only_grows = (arguments.value("-s", "--size") or "").startswith(("+", ">", "%"))
    for operand in arguments.operands:
        if only_grows:
            files.edit(process, operand)
        else:
            files.write(process, operand, "")


def dd(process: Process, arguments: Arguments) -> str:
    settings = dict(operand.partition("=")[::2] for operand in arguments.operands)
    if not holes.is_known("".join(settings)):
        process.unknown(Gap.WRITE_TARGET, " ".join(arguments.operands))
    content = files.read(process, settings["if"]) if "if" in settings else process.stdin
    if settings.keys() - {"if", "of", "bs", "status"}:
        content = holes.derived(content)
    if "of" not in settings:
        return content
    is_blanking = settings.get("if", "").startswith("/dev/")
    files.write(process, settings["of"], "" if is_blanking else content)
    return ""


def tee(process: Process, arguments: Arguments) -> str:
    content = process.stdin
    for operand in arguments.operands:
        if arguments.has("-a", "--append"):
            files.edit(process, operand, content, append=True)
        else:
            # tee empties the file before its input is read from it; sponge does not.
            is_too_late = arguments.name == "tee" and process.trace.sources.comes_from(
                content, locate.resolve(process, operand)
            )
            files.write(process, operand, "" if is_too_late else content)
    return content


def change_attributes(process: Process, arguments: Arguments) -> None:
    has_setting = not arguments.has("--reference") and not any(map(_MODE_AS_OPTION.fullmatch, arguments.raw))
    targets = arguments.operands[has_setting:]
    if has_setting and targets and arguments.name == "chmod" and _SPECIAL_MODE.fullmatch(arguments.operands[0]):
        process.act(Deed.CHANGE_SYSTEM, f"chmod {arguments.operands[0]}")
    for target in targets:
        files.set_attributes(process, target, recursive=arguments.has("-R", "--recursive"))


def change_flags(process: Process, arguments: Arguments) -> None:
    """A setting among the operands, such as `+i`, does no harm when it is taken for a file."""
    for target in arguments.operands:
        files.set_attributes(process, target, recursive=arguments.has("-R", "--recursive"))


def preview_renaming(process: Process, arguments: Arguments) -> None:
    """Perl's rename runs its expression even then."""
    if arguments.operands and re.search(r"[\s(;/`]", arguments.operands[0]):
        runner = process.child()
        runner.origin = runner.origin._replace(argv=("perl",))
        launch.run_code(runner, "other", arguments.operands[0])


def rename(process: Process, arguments: Arguments) -> None:
    """Perl's takes `s/old/new/`, and replaces a file only if forced. util-linux's takes two texts, and always does."""
    from autopolicy.effects.programs.substitutions import as_change

    preview_renaming(process, arguments)
    first, *names = arguments.operands or [""]
    is_perl = re.match(r"(?:s|y|tr)[^\w.-]|\$_", first) is not None or len(names) < 2
    change = as_change(first, extended=True) if is_perl else None
    replaces = arguments.has("-f", "--force") if is_perl else not arguments.has("-o", "--no-overwrite")
    for name in (names or [holes.derived(process.stdin)]) if is_perl else names[1:]:
        if is_perl:
            new = change(name) if change and holes.is_known(name) else None
        else:
            new = name.replace(first, names[0], -1 if arguments.has("-a", "--all") else 1)
        transfers.move(process.perhaps(), name, new or holes.UNKNOWN, replaces=replaces)


def split(process: Process, arguments: Arguments) -> None:
    source, prefix = next(iter(arguments.operands), "-"), next(iter(arguments.operands[1:]), "x")
    if arguments.name == "csplit":
        prefix = arguments.value("-f", "--prefix") or "xx"
    content = process.stdin if source == "-" else files.read(process, source)
    files.edit(process, prefix + holes.NUMBER, holes.derived(content))

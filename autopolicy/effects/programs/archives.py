"""Archivers and compressors."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence

from autopolicy.effects import files, globs, holes, launch, locate, network, outputs, transfers
from autopolicy.effects.catalog import dispatch
from autopolicy.effects.catalog.arguments import Arguments
from autopolicy.effects.model import Extent, Gap
from autopolicy.effects.process import Process
from autopolicy.facts import paths
from autopolicy.facts.interface import Kind

_TAR_LETTERS_WITH_VALUES = "bCfFgHIKLNTVX"
_REMOTE_ARCHIVE = re.compile(r"[^/:]{2,}:")
_SUFFIXES = {
    "gz": "gz",
    "pi": "gz",
    "bz": "bz2",
    "pb": "bz2",
    "xz": "xz",
    "lz": "lz4",
    "zs": "zst",
    "br": "br",
    "co": "Z",
}
_KEEP_THEIR_INPUT = ("zstd", "unzstd", "lz4", "unlz4", "brotli")


def excluder(patterns: Sequence[str]) -> Callable[[str], bool]:
    """Whether a relative path, or a folder above it, matches one of the patterns. One with holes matches nothing."""
    known = [pattern for pattern in patterns if globs.is_exact(pattern)]
    matchers = [globs.matcher(pattern.removeprefix("./").strip("/")) for pattern in known]
    floating = [globs.matcher(pattern.rstrip("/")) for pattern in known if "/" not in pattern.rstrip("/")]

    def is_excluded(relative: str) -> bool:
        parts = relative.split("/")
        starts = ["/".join(parts[:count]) for count in range(1, len(parts) + 1)]
        return any(map(any, [*(map(one, starts) for one in matchers), *(map(one, parts) for one in floating)]))

    return is_excluded


def pack(process: Process, names: Sequence[str], excluded: Sequence[str] = ()) -> str:
    """What an archive of these files and folders holds."""
    is_excluded = excluder(excluded)

    def is_wanted(path: str) -> bool:
        return not is_excluded(paths.relative(path, process.cwd) if paths.is_within(path, process.cwd) else path)

    wanted = is_wanted if excluded else None
    kept = [name for name in names if is_wanted(locate.resolve(process, name))]
    return holes.derived(*(files.read_tree(process, name, wanted) for name in kept), taint=holes.LOCAL)


def _listed_names(process: Process, text: str) -> list[str]:
    revealed = process.trace.sources.reveal(text, roughly=True)
    return [name for name in re.split(r"[\n\0]", revealed) if name]


def _read(process: Process, archive: str) -> str:
    return process.stdin if archive == "-" else files.read(process, archive)


def _members(process: Process, archive: str) -> Sequence[str] | None:
    """None if we cannot tell. An archive that is not there, and that nothing so far could have made, has none."""
    trace = process.trace
    nodes = [] if archive == "-" else trace.overlay.nodes(locate.resolve(process, archive), process.view)
    if len(nodes) != 1 or not holes.is_known(archive):
        return None
    if nodes[0].kind is None:
        return [] if files.is_surely_absent(process, locate.resolve(process, archive)) else None
    return trace.facts.archive_members(nodes[0].source) if nodes[0].source and nodes[0].content is None else None


def _unpack(process: Process, members: Sequence[str] | None, folder: str, content: str, *, replaces: bool) -> None:
    content = holes.derived(content, taint=holes.LOCAL)
    if members:
        _place(process, members, folder, content, replaces=replaces)
        return
    places = process.trace.places
    is_temp_folder = places.key(locate.resolve(process, folder)) in places.temp_folders
    if is_temp_folder and not holes.taint_of(content) & ~holes.LOCAL:
        return
    files.write_tree(process, folder, content, replaces=replaces and members is None and not is_temp_folder)


def _place(process: Process, members: Sequence[str], folder: str, content: str, *, replaces: bool) -> None:
    """Write each member that may meet an existing file. A new folder is written as a whole, unless it is hidden."""
    below: dict[str, list[str]] = {}
    for member in members:
        name, slash, rest = member.partition("/")
        if slash:
            below.setdefault(name, []).append(rest)
        elif name and (replaces or not locate.exists(process, paths.join(folder, name))):
            files.write(process, paths.join(folder, name), content)
    for name, rests in below.items():
        process.trace.count_step()
        path = paths.join(folder, name) if name else "/"
        is_new = not locate.exists(process, path)
        if is_new:
            files.write_tree(process, path, content)
        if not is_new or name.startswith("."):
            _place(process, [rest.lstrip("/") for rest in rests], path, content, replaces=replaces or is_new)


def _chosen(
    members: Sequence[str] | None, patterns: Sequence[str], *, strip: int = 0, escapes: bool = False
) -> list[str] | None:
    """Where the selected members land. Unless it `escapes`, an archiver drops a leading slash and `..`."""
    if members is None:
        return None
    is_selected = excluder(patterns) if patterns and all(map(globs.is_exact, patterns)) else bool
    names = ["/".join(name.split("/")[strip:]) for name in members if is_selected(name.removeprefix("./"))]
    return names if escapes else [re.sub(r"(?:^|(?<=/))\.\./", "", name).lstrip("/") for name in names]


def _with_dashes(words: Sequence[str]) -> list[str]:
    """`tar cfC a.tar src x` is `tar -c -f a.tar -C src x`."""
    rest, options = list(words[1:]), []
    for letter in words[0]:
        options += [f"-{letter}", *([rest.pop(0)] if letter in _TAR_LETTERS_WITH_VALUES and rest else [])]
    return options + rest


def tar(process: Process, arguments: Arguments) -> str:
    if arguments.raw and re.fullmatch("[a-zA-Z]+", arguments.raw[0]):
        dispatch.run_as(process, arguments.name, _with_dashes(arguments.raw))
        return ""
    if arguments.raw and not holes.is_plain(arguments.raw[0][:1]):
        process.unknown(Gap.OPTION, arguments.raw[0])
    for action in arguments.values("--checkpoint-action"):
        if action.startswith("exec="):
            launch.run_configured(process, action[5:])
    archive = arguments.value("-f", "--file") or "-"
    is_remote = _REMOTE_ARCHIVE.match(archive) is not None and not arguments.has("--force-local")
    if arguments.has("-c", "--create", "-r", "--append", "-u", "--update", "-A", "--concatenate", "--delete"):
        return _create_tar(process, arguments, archive, is_remote=is_remote)
    content = network.connect(process, archive, sends=True) if is_remote else _read(process, archive)
    unpacked = holes.derived(content, taint=holes.FOREIGN)
    for command in arguments.values("--to-command"):
        launch.run_code(process.piped(unpacked), "bash", command)
    if not arguments.has("-x", "--extract", "--get"):
        return holes.derived(content)
    members = _members(process, archive)
    if arguments.has("-O", "--to-stdout", "--to-command"):
        return unpacked + _secret_members(process, _chosen(members, arguments.operands) or arguments.operands)
    strip, escapes = arguments.value("--strip-components") or "0", arguments.has("-P", "--absolute-names")
    is_plain = strip.isdecimal() and not arguments.has(
        "--transform", "--xform", "-s", "--one-top-level", "--recursive-unlink"
    )
    chosen = _chosen(members, arguments.operands, strip=int(strip), escapes=escapes) if is_plain else None
    if escapes and chosen is None:
        process.unknown(Gap.WRITE_TARGET, f"the paths in {archive}")
    keeps = arguments.has("-k", "--keep-old-files", "--skip-old-files")
    for folder in _folders(process, arguments)[1:] or ["."]:
        _unpack(process, chosen, folder, content, replaces=not keeps)
    return ""


def _secret_members(process: Process, members: Sequence[str]) -> str:
    """Printing a secret out of an archive is reading it."""
    is_secret = process.trace.places.is_secret
    return "".join(files.read(process, name) for name in members if is_secret(paths.join(process.cwd, name)))


def _folders(process: Process, arguments: Arguments) -> list[str]:
    """The working folder, and then where each `-C` leads from the one before."""
    walker, folders = process.child(), [process.cwd]
    for folder in arguments.values("-C", "--directory"):
        walker.cwd = locate.resolve(walker, folder)
        folders.append(walker.cwd)
    return folders


def _create_tar(process: Process, arguments: Arguments, archive: str, *, is_remote: bool) -> str:
    names = list(arguments.operands)
    for listing in arguments.values("-T", "--files-from"):
        names += _listed_names(process, _read(process, listing))
    excluded = [*arguments.values("--exclude"), *[".git"] * arguments.has("--exclude-vcs")]
    contents, readers = [], []
    folders, starts = (
        _folders(process, arguments),
        [place for place, word in enumerate(arguments.raw) if re.match(r"-\w*C|--dir", word)],
    )
    for name in names:
        # `-C` applies to the names after it.
        places = [place for place, word in enumerate(arguments.raw) if word == name] or [len(arguments.raw)]
        for folder in dict.fromkeys(
            folders[min(sum(start < place for start in starts), len(folders) - 1)] for place in places
        ):
            reader = process.child()
            reader.cwd = folder
            contents.append(pack(reader, [name], excluded))
            readers.append((reader, name))
    content = holes.derived(*contents)
    if is_remote:
        network.connect(process, archive, content, sends=True)
    elif archive != "-" and arguments.has("-c", "--create"):
        outputs.write_file(process, archive, content)
    elif archive != "-":
        files.edit(process, archive, content)
    for reader, name in readers if arguments.has("--remove-files") else ():
        files.delete(reader, name, Extent.TREE)
    return content if archive == "-" else ""


def _split_at(words: Sequence[str], *options: str) -> tuple[list[str], list[str]]:
    """The words without one of these options, and the list of values that it takes up to the next option."""
    kept: list[str] = []
    values: list[str] = []
    into = kept
    for word in words:
        if word.startswith("-"):
            into = values if word in options else kept
        into += [word] * (word not in options)
    return kept, values


def zip_files(process: Process, arguments: Arguments) -> str:
    words, excluded = _split_at(arguments.raw, "-x", "--exclude")
    own = dispatch.read_as(process, arguments.name, words) if excluded else arguments
    archive, *names = own.operands or ["-"]
    names += _listed_names(process, process.stdin) if own.has("-@") else []
    is_deep = own.has("-r", "-R", "--recurse-paths")
    names = [name for name in names if name != "-" and (is_deep or not locate.is_folder(process, name))]
    content = holes.derived(
        process.stdin, "" if own.has("-d", "--delete") else pack(process, names, excluded + own.values("--exclude"))
    )
    if archive != "-":
        files.edit(process, archive if "." in paths.name(archive) else archive + ".zip", content)
    for name in names if own.has("-m", "--move") else ():
        files.delete(process, name, Extent.TREE)
    return content if archive == "-" else ""


def unzip(process: Process, arguments: Arguments) -> str:
    own = dispatch.read_as(process, arguments.name, _split_at(arguments.raw, "-x")[0])
    archive, *patterns = own.operands or [""]
    if not archive:
        return holes.OUTPUT
    archive = (
        archive + ".zip"
        if not locate.exists(process, archive) and locate.exists(process, archive + ".zip")
        else archive
    )
    content = files.read(process, archive)
    if own.has("-l", "-t", "-v", "-z", "-Z"):
        return holes.derived(content)
    members = None if globs.has_magic(archive) else _chosen(_members(process, archive), patterns, escapes=own.has("-:"))
    if own.has("-p", "-c"):
        return holes.derived(content, _secret_members(process, members or patterns), taint=holes.FOREIGN)
    if members and own.has("-j"):
        members = [paths.name(name) for name in members]
    # Without -o it asks first, and with no input the answer is no.
    _unpack(process, members, own.value("-d") or ".", content, replaces=own.has("-o") or bool(process.stdin))
    return ""


def seven_zip(process: Process, arguments: Arguments) -> str:
    """7z and rar: `COMMAND ARCHIVE NAMES`, with each option's value joined to it."""
    command, archive, *names = [*arguments.operands, "", ""][: max(len(arguments.operands), 2)]
    if command in ("a", "u", "m", "d", "rn"):
        content = holes.derived(process.stdin, pack(process, names or ["."]))
        files.edit(process, archive, content)
        for name in (names or ["."]) if "-sdel" in arguments.raw or "-df" in arguments.raw or command == "m" else ():
            files.delete(process, name, Extent.TREE)
        return content
    content = files.read(process, archive) if archive else ""
    if command in ("x", "e") and "-so" not in arguments.raw:
        folders = [word[2:] for word in arguments.raw if word.startswith("-o") and word[2:] not in "+-"]
        folder = next(iter(folders or [name for name in names if name.endswith("/")]), ".")
        members = _chosen(_members(process, archive), ())
        members = [paths.name(name) for name in members] if members and command == "e" else members
        _unpack(process, members, folder, content, replaces="-aos" not in arguments.raw)
    return holes.derived(content, taint=holes.FOREIGN)


def copy_archive(process: Process, arguments: Arguments) -> str:
    """cpio, which takes the names to pack, or the archive to unpack, from its input."""
    if arguments.has("-t", "--list"):
        return holes.derived(process.stdin)
    if arguments.has("-i", "--extract"):
        _unpack(process, None, ".", process.stdin, replaces=True)
        return ""
    content = pack(process, _listed_names(process, process.stdin))
    for folder in arguments.operands:
        _unpack(process, None, folder, content, replaces=True)
    return content


def compress(process: Process, arguments: Arguments) -> str:
    """gzip and its kin, which as a rule put one file in the place of another."""
    name = arguments.name
    unpacks = "un" in name or name.endswith("cat") or arguments.has("-d", "--decompress", "--uncompress")
    taint, printed = holes.FOREIGN if unpacks else holes.LOCAL, ""
    if arguments.has("-l", "--list", "-t", "--test"):
        return holes.OUTPUT
    for source in arguments.operands or ["-"]:
        named = arguments.value("-o", "--output")
        if named:
            files.write(process, named, holes.derived(_read(process, source), taint=taint))
        elif source == "-" or name.endswith("cat") or arguments.has("-c", "--stdout", "--to-stdout"):
            printed += holes.derived(_read(process, source), taint=taint)
        elif Kind.FOLDER in locate.kinds(process, locate.resolve(process, source)) or not holes.is_plain(source):
            outputs.fill_folder(process, source)
        else:
            suffix = arguments.value("-S", "--suffix") or "." + _SUFFIXES.get(name[:2], "gz")
            target = (
                re.sub(r"\.\w+$", lambda found: ".tar" * found[0].startswith(".t"), source)
                if unpacks
                else source + suffix
            )
            _convert(process, arguments, source, target, holes.hole(taint))
    return printed


def _convert(process: Process, arguments: Arguments, source: str, target: str, mark: str) -> None:
    if locate.exists(process, target) and not arguments.has("-f", "--force"):
        return
    if arguments.has("-k", "--keep") or (arguments.name in _KEEP_THEIR_INPUT and not arguments.has("--rm", "-j")):
        files.write(process, target, holes.derived(files.read(process, source), mark))
    else:
        transfers.move(process, source, target)
        files.edit(process, target, mark)


def jar(process: Process, arguments: Arguments) -> str:
    """Its main options are tar's."""
    first, *rest = arguments.raw or ["t"]
    if not first.startswith("--"):
        rest = [word for place, word in enumerate(rest) if not (place == 1 and set(first) & set("me"))]
        first = re.sub("[^ctxuf]", "", first)
    dispatch.run_as(
        process, "tar", [first, *(word for word in rest if not word.startswith(("--main-class", "--manifest")))]
    )
    return ""

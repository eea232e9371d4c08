""".NET's own ways to reach files, the network and programs."""

from __future__ import annotations

import base64
import posixpath
import re
from collections.abc import Callable, Sequence
from functools import partial
from typing import TypeAlias

from autopolicy.effects import files, holes, locate, network, transfers, windows
from autopolicy.effects.catalog import dispatch
from autopolicy.effects.model import Deed, Extent, Gap
from autopolicy.effects.powershell import calls, listing, operators, values
from autopolicy.effects.powershell.shell import DOTNET_FOLDER, Shell, lines_of
from autopolicy.effects.powershell.values import Item, Table, Type, Value
from autopolicy.effects.process import Process
from autopolicy.effects.programs import archives
from autopolicy.effects.programs.http import Message, request
from autopolicy.facts import paths

# It gets the process and the arguments, padded with empty ones, and returns any text that it reads.
Operation: TypeAlias = Callable[[Process, Sequence[str]], object]

# Nothing that these types do reaches beyond the process.
_HARMLESS_TYPES = frozenset(
    "math string char int int32 int64 long uint32 uint64 byte double decimal bool boolean regex convert bitconverter "
    "datetime datetimeoffset timespan timezoneinfo guid version uri array enum console encoding utf8encoding "
    "unicodeencoding asciiencoding utf32encoding stringbuilder stringcomparer cultureinfo stopwatch random list "
    "arraylist hashset dictionary hashtable queue stack ordereddictionary sortedset psobject pscustomobject object "
    "byte[] char[] string[] int[] object[] sha1 sha256 sha512 md5 sha256managed randomnumbergenerator memorystream "
    "stringreader stringwriter binaryreader webutility httputility jsondocument jsonserializer xml xmldocument "
    "runtimeinformation windowsidentity windowsprincipal ipaddress enumerable gc thread webclient httpclient tcpclient "
    "stringcontent exception argumentexception invalidoperationexception fileversioninfo parser psparser driveinfo "
    "int16 uint16 single bigint semanticversion stringinfo charunicodeinfo buffer jsonnode keyvaluepair linkedlist "
    "sorteddictionary sortedlist ipglobalproperties networkinterface uribuilder operatingsystem "
    "wildcardpattern tuple path environment".split()
)
_LISTS = ("list", "arraylist", "hashset", "queue", "stack")
_SPECIAL_FOLDERS = {
    "userprofile": "~",
    "mydocuments": "~/Documents",
    "personal": "~/Documents",
    "desktop": "~/Desktop",
    "applicationdata": "~/AppData/Roaming",
    "localapplicationdata": "~/AppData/Local",
    "startup": "~/AppData/Roaming/Microsoft/Windows/Start Menu/Programs/Startup",
    "windows": "C:/Windows",
    "system": "C:/Windows/System32",
    "programfiles": "C:/Program Files",
}
_OPEN_FILE = " path"  # the entry of a writer that holds where it writes


def _delete_folder(process: Process, words: Sequence[str]) -> None:
    listing.delete(process, words[0], Extent.ENTRY if words[1] in ("", "False") else Extent.TREE)


def _open(process: Process, words: Sequence[str]) -> str:
    """`Open(path, mode, access)`"""
    mode, access = words[1].lower(), words[2].lower()
    if mode == "open" and access == "read":
        return files.read(process, words[0])
    text = files.read(process, words[0]) if mode != "append" else ""
    (files.edit if mode in ("open", "append", "openorcreate") else files.write)(process, words[0])
    return text


def _start(process: Process, words: Sequence[str]) -> None:
    windows.start(process, [words[0], *windows.split_command_line(words[1])])


def _upload(process: Process, words: Sequence[str], *, is_file: bool = False) -> str:
    url, *method, data = [word for word in words if word] + [""] * (not words[1])
    return request(
        process, url, Message("".join(method) or "POST", (), [files.read(process, data) if is_file else data])
    )


def _fetch(process: Process, words: Sequence[str]) -> str:
    is_file = not re.match(r"\w\w+:", words[0]) and holes.is_known(words[0][:1])  # WebClient reads those too.
    return files.read(process, words[0]) if is_file else request(process, words[0], Message(None, (), ()))


def _named(table: dict[str, Operation]) -> dict[str, Operation]:
    return {name: operation for names, operation in table.items() for name in names.split()}


_READS = frozenset("readalltext readalllines readlines readallbytes openread opentext".split())
_ON_FILES = _named(
    {
        "delete deletefile": _delete_folder,
        "deletedirectory": lambda process, words: listing.delete(process, words[0], Extent.TREE),
        "writealltext writealllines writeallbytes": lambda process, words: files.write(process, words[0], words[1]),
        "appendalltext appendalllines": lambda process, words: files.edit(process, words[0], words[1], append=True),
        "create createtext openwrite": lambda process, words: files.write(process, words[0], "", more=True),
        "appendtext": lambda process, words: files.edit(process, words[0], "", append=True),
        "open": _open,
        "copy copyto": lambda process, words: transfers.copy(process, words[0], words[1], replaces=bool(words[2])),
        "move moveto replace": lambda process, words: transfers.move(process, words[0], words[1]),
        "createdirectory": lambda process, words: files.make_folder(process, words[0]),
        "setattributes setlastwritetime setcreationtime": lambda process, words: files.set_attributes(
            process, words[0]
        ),
        "exists getattributes getlastwritetime getlastwritetimeutc getcreationtime": lambda *_: holes.NUMBER,
        "createfromdirectory": lambda process, words: files.write(process, words[1], archives.pack(process, words[:1])),
        "extracttodirectory": lambda process, words: dispatch.run(
            process, ["unzip", "-o" if words[2] else "-n", words[0], "-d", words[1]]
        ),
    }
)
_FILE_TYPES = ("file", "directory", "zipfile", "filesystem")
FILE_METHODS = frozenset("delete moveto create createtext openwrite appendtext open openread opentext".split())
_LISTINGS = re.compile(r"(?:get|enumerate)(files|directories|filesystem(?:entries|infos))")
_ON_THE_WEB = _named(
    {
        "openread downloadstring downloaddata getstringasync getasync getbytearrayasync": _fetch,
        "downloadfile downloadfileasync": lambda process, words: files.write(process, words[1], _fetch(process, words)),
        "uploadstring uploaddata uploadvalues postasync putasync": _upload,
        "uploadfile": partial(_upload, is_file=True),
        "connect connectasync beginconnect": lambda process, words: network.connect(process, words[0]),
        "deleteasync": lambda process, words: network.connect(process, words[0], destroys=True),
    }
)
_CONSTRUCTORS = {"streamreader": "opentext", "streamwriter": "createtext", "filestream": "open"}


def _perform(shell: Shell, operation: Operation, arguments: Sequence[Value], *, only_reads: bool = False) -> Value:
    """.NET resolves a path against the process's folder, which Set-Location leaves alone. Scripts forget that."""
    words = [values.joined(one, "\n") if one[1:] else values.single(one) for one in arguments]
    words = [values.one_of((word,)) if isinstance(word, values.Some) else word for word in words]
    folders = dict.fromkeys((*values.options(shell.held(DOTNET_FOLDER) or ()), shell.cwd))
    rows, texts = values.combinations(*words, only_secrets=only_reads), []
    is_relative = not all(paths.is_absolute(word.replace("\\", "/")) for row in rows for word in row[:1])
    for folder in folders if is_relative else [shell.cwd]:
        for row in rows:
            shell.trace.count_step()
            process = windows.own_process(shell)
            process = process.perhaps() if len(rows) > 1 or (is_relative and len(folders) > 1) else process
            process.cwd = str(folder)
            result = operation(
                process, [*(one if isinstance(one, values.Below) else str(one) for one in row), "", "", ""]
            )
            texts += [result] if isinstance(result, str) else []
    return (texts[0],) if len(texts) == 1 == len(rows) else (values.derived(*texts, taint=holes.LOCAL),)


def _on_file(shell: Shell, name: str, arguments: Sequence[Value]) -> Value | None:
    if not arguments:
        return None
    if found := _LISTINGS.fullmatch(name):
        is_deep = len(arguments) > 2 and values.joined(arguments[2]).lower() != "topdirectoryonly"
        kind = {"files": "file", "directories": "folder"}.get(found[1], "")
        query = listing.Query([windows.name_pattern(values.joined(one)) for one in arguments[1:2]], kind=kind)
        return listing.children(shell, arguments[0], query._replace(is_deep=is_deep, has_hidden=True))
    if name in _READS:
        text = _perform(shell, lambda process, words: files.read(process, words[0]), arguments[:1], only_reads=True)[0]
        text += listing.mark_as_read(shell, values.single(arguments[0]))
        return lines_of(shell, text) if name.endswith("lines") else (text,)
    if name not in _ON_FILES:
        return None
    content = "".join(item for one in arguments[1:2] for item in one)
    if name.startswith("writeall") and listing.was_read(shell, values.single(arguments[0]), content):
        name = "appendalltext"
    result = _perform(shell, _ON_FILES[name], arguments)
    is_opened = name.startswith(("create", "open", "appendtext"))
    return (Table(result[0], {_OPEN_FILE: arguments[0]}),) if is_opened else result


def has_constructor(kind: Type) -> bool:
    return kind in _CONSTRUCTORS or kind in ("fileinfo", "directoryinfo")


def call_method(shell: Shell, owner: Value, name: str, arguments: Sequence[Value]) -> Value | None:
    """None if it is no method of a file or a web client."""
    item = values.single(owner)
    if name in _ON_THE_WEB and arguments:
        result = _perform(shell, _ON_THE_WEB[name], arguments)
        if holes.taint_of(values.derived(*owner)) & holes.FLOWING:  # as its headers may
            network.connect(shell, values.joined(arguments[0]), values.derived(*owner))
        return result
    if isinstance(item, Table) and _OPEN_FILE in item.entries and name in ("write", "writeline"):
        return _on_file(shell, "appendalltext", [item.entries[_OPEN_FILE], *arguments[:1]])
    if name in ("load", "save") and len(arguments) == 1:  # an XML document
        is_save = name == "save"
        return _on_file(shell, "writealltext" if is_save else "readalltext", [*arguments, *[owner] * is_save])
    is_file = any(isinstance(one, Item) for one in owner)
    is_file = is_file or (isinstance(item, values.One) and item.source.has_files and not item.size)
    may_be_file = name in FILE_METHODS or _LISTINGS.fullmatch(name) or (name == "copyto" and values.has_files(owner))
    if may_be_file or (is_file and name == "replace"):
        return _on_file(shell, name, [(values.one_of(owner),) if owner[1:] or not is_file else owner, *arguments])
    return None


def read_static(shell: Shell, kind: Type, name: str) -> Value:
    known = {"newline": "\n", "empty": "", "directoryseparatorchar": "/", "systemdirectory": "C:/Windows/System32"}
    if name == "currentdirectory":
        return shell.held(DOTNET_FOLDER) or values.UNKNOWN
    is_enum = kind in (
        "filemode",
        "fileaccess",
        "searchoption",
        "environmentvariabletarget",
        "environment+specialfolder",
    )
    return (name if is_enum else known.get(name, holes.UNKNOWN),)


def call_static(shell: Shell, kind: Type, name: str, arguments: Sequence[Value]) -> Value:
    method, arguments = name.lower(), [calls.apply_blocks(shell, one, values.UNKNOWN) for one in arguments]
    result = _construct(shell, kind, arguments) if method == "new" else _call_static(shell, kind, method, arguments)
    if result is not None:
        return result
    if kind not in _HARMLESS_TYPES or not holes.is_known(name):
        shell.unknown(Gap.CODE, f"the .NET call [{kind}]::{name}()")
    return (values.derived(*(item for one in arguments for item in one)),)


def _construct(shell: Shell, kind: Type, arguments: Sequence[Value]) -> Value | None:
    if kind in _LISTS:
        return values.Array(item for one in arguments for item in one)
    if not arguments or not has_constructor(kind):
        return None
    if kind not in _CONSTRUCTORS:
        return values.mapped(lambda text: Item(locate.resolve(shell, text, follow=False)), arguments[0])
    if isinstance(values.single(arguments[0]), Table):  # It wraps a stream that is open already.
        return arguments[0]
    appends = kind == "streamwriter" and arguments[1:2] == [(values.TRUE,)]
    return _on_file(shell, "appendtext" if appends else _CONSTRUCTORS[kind], arguments)


def _call_static(shell: Shell, kind: Type, method: str, arguments: Sequence[Value]) -> Value | None:
    words = [values.single(one) for one in arguments]
    match (kind, method, words):
        case ("directory", "getcurrentdirectory", _):
            return read_static(shell, kind, "currentdirectory")
        case ("directory", "setcurrentdirectory", [folder]):
            shell.store(DOTNET_FOLDER, (locate.resolve(shell, folder),))
            return ()
        case _ if kind in _FILE_TYPES:
            return _on_file(shell, method, arguments)
        case ("path", "gettemppath", _):
            return (windows.getenv(shell, "TEMP") + "/",)
        case ("path", "gettempfilename", _):
            return (listing.temporary_file(shell),)
        case ("path", "getrandomfilename", _) | ("guid", "newguid", _):
            return (values.GUID,)
        case (_, "isnullorempty" | "isnullorwhitespace" | "ismatch" | "equals", _) if kind in _HARMLESS_TYPES:
            return (values.SOME_FLAG,)
        case ("path", _, [_, *_]):
            return (values.combine(partial(_path_method, shell.copy(), method), *words),)
        case ("environment", _, _):
            return _environment(shell, method, words)
        case ("scriptblock", "create", [text]):
            return values.either([(block,) for block in calls.from_text(shell, text)] or [()])
        case ("convert", "frombase64string", [text]):
            return (decoded(shell, text),)
        case ("string", "join", [separator, *_]):
            return (values.joined(tuple(item for one in arguments[1:] for item in one), separator),)
        case ("string", "format", [_, *_]):
            return operators.binary(shell, "-f", arguments[0], tuple(item for one in arguments[1:] for item in one))
        case ("console", "write" | "writeline", _):
            shell.print("".join(words))
            return ()
        case ("process", "start", [_, *_]):
            return _perform(shell, _start, arguments)
        case ("process", "getcurrentprocess" | "getprocesses" | "getprocessesbyname" | "getprocessbyid", _):
            return (holes.OUTPUT,)
        case ("dns", _, _):
            return tuple(network.connect(shell, word) for word in words) or (holes.OUTPUT,)
    return None


def _path_method(shell: Shell, method: str, path: str, *others: str) -> str:
    plain = path.replace("\\", "/")
    if method in ("combine", "join"):
        for other in others:
            is_rooted = method == "combine" and (other[:1] in ("/", "\\") or paths.has_drive(other))
            path = other if is_rooted or not path else f"{path}/{other}"
        return str(path)
    if method == "getfullpath" and not others:
        process = windows.own_process(shell)
        process.cwd = values.joined(shell.held(DOTNET_FOLDER) or values.UNKNOWN)
        return locate.resolve(process, path, follow=False)
    parts = {"getfilename": paths.name(plain), "getdirectoryname": posixpath.dirname(plain)}
    parts["getfilenamewithoutextension"], parts["getextension"] = posixpath.splitext(paths.name(plain))
    return parts[method] if method in parts and holes.is_plain(path) else values.derived(path, *others)


def _environment(shell: Shell, method: str, words: Sequence[str]) -> Value | None:
    match (method, words):
        case ("getenvironmentvariable", [name, *_]) if holes.is_known(name):
            return (windows.getenv(shell, name),)
        case ("getenvironmentvariable" | "getenvironmentvariables", _):
            return (windows.dump_environment(shell, "[Environment]::GetEnvironmentVariables()"),)
        case ("expandenvironmentvariables", [text]):
            return (re.sub(r"%([^%]+)%", lambda found: windows.getenv(shell, found[1]), text),)
        case ("getfolderpath", [name, *_]):
            return (shell.path(_SPECIAL_FOLDERS.get(name.lower(), holes.UNKNOWN)),)
        case ("setenvironmentvariable", [name, value, *target]):
            if "".join(target).lower() in ("", "process"):
                windows.setenv(shell, name, str(value))
            else:
                shell.act(Deed.CHANGE_SETTINGS, f"[Environment]::SetEnvironmentVariable({name})")
            return ()
    return None


def decoded(process: Process, text: str) -> str:
    """The text in base64. It is PowerShell's UTF-16 if it has NULs."""

    def supply(_: bool) -> str | None:
        try:
            data = base64.b64decode(text + "==")
        except ValueError:
            return None
        return data.decode("utf-16-le" if b"\0" in data else "utf-8", "replace")

    if not holes.is_known(text):
        return values.derived(text, taint=holes.FOREIGN)
    return process.trace.sources.add(holes.FOREIGN, supply)

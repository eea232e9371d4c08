"""Properties, methods and casts of objects."""

from __future__ import annotations

import re
from collections.abc import Sequence
from functools import partial

from autopolicy.effects import files, holes, locate
from autopolicy.effects.model import Deed, Gap
from autopolicy.effects.powershell import calls, dotnet, operators, values
from autopolicy.effects.powershell.binding import Argument
from autopolicy.effects.powershell.shell import DOTNET_FOLDER, Shell, collect
from autopolicy.effects.powershell.values import SOME_NUMBER, Array, Below, Block, Item, Number, Table, Type, Value
from autopolicy.facts import paths
from autopolicy.facts.interface import Kind

_OWN_PATH = frozenset({"fullname", "path", "pspath", "providerpath", "literalpath"})
_COUNTS = frozenset("count length linenumber exitcode statuscode lines sum ticks totalseconds year month day".split())
_FILE_ATTRIBUTES = re.compile(r"attributes|isreadonly|unixfilemode|(?:creation|lastaccess|lastwrite)time(?:utc)?")
_MUTATIONS = frozenset(
    "add addrange insert insertrange append appendline appendformat push enqueue set_item setvalue remove removeat "
    "removerange clear reverse sort pop dequeue".split()
)
_HARMLESS_METHODS = _MUTATIONS | frozenset(
    "tostring tolower toupper tolowerinvariant toupperinvariant trim trimstart trimend replace split substring padleft "
    "padright contains containskey containsvalue startswith endswith indexof lastindexof indexofany equals compareto "
    "tochararray toarray tolist normalize gettype gethashcode getenumerator movenext clone getvalue trygetvalue "
    "getbytes getstring getbytecount getcharcount getpreamble computehash ismatch match matches nextmatch result "
    "adddays addhours addminutes addseconds addmilliseconds addmonths addyears subtract touniversaltime tolocaltime "
    "toshortdatestring tounixtimeseconds tounixtimemilliseconds stop restart reset close dispose flush refresh peek "
    "readline readtoend read readbyte readbytes seek waitforexit wait getawaiter getresult next nextdouble nextbytes "
    "selectnodes selectsinglenode getattribute setattribute getelementsbytagname createelement appendchild removechild "
    "loadxml isinrole getresponsestream readasstringasync ensuresuccessstatuscode shouldprocess "
    "getchars hasflag getvaluenames getsubkeynames tofiletime tolongdatestring isbaseof unionwith exceptwith "
    "findindex convertall getlength enumerateobject enumeratearray getint32 getrawtext getactivetcplisteners "
    "find findall getrange item getproperty getproperties getmethods makerelativeuri getaccesscontrol".split()
)
_CONTROLS = ("stop", "restart", "reset", "setvalue")  # harmless on a stopwatch or a list, but not on a service or a key
_VERB = re.compile(
    r"(?:start|stop|pause|resume|delete|remove|clear|set|enable|disable|change|invoke)(?:service|instance|startmode)?"
    r"|kill|terminate|reboot|\w*shutdown|uninstall|format|dismount|encrypt|closemainwindow|put|disconnect|quit"
)
_NUMBER_TYPES = frozenset("int int16 int32 int64 long uint16 uint32 uint64 double float single decimal byte".split())
_SAME_VALUE = frozenset(",object,hashtable,ordered,pscustomobject,psobject,scriptblock,switch,ref,uri".split(","))


def read(shell: Shell, owner: Value, name: str) -> Value:
    name = name.lower()
    if len(owner) == 1 and isinstance(owner[0], Type):
        return dotnet.read_static(shell, owner[0], name)
    if len(owner) == 1 and isinstance(owner[0], Table):
        return _entry(owner[0], name)
    if name in _COUNTS:
        return (SOME_NUMBER,)
    return values.mapped(partial(_property, shell.copy(), name), owner)


def _entry(table: Table, name: str) -> Value:
    if name in table.entries and all(map(holes.is_known, table.entries)):
        return table.entries[name]
    if name == "count":
        return (SOME_NUMBER,)
    return (values.derived(table),)


def _property(shell: Shell, name: str, item: str) -> str:
    if isinstance(item, Table):
        return values.single(_entry(item, name))
    if (isinstance(item, Below) and name in _OWN_PATH) or (item is values.GUID and name == "guid"):
        return item
    if isinstance(item, Item):
        leaf = paths.name(item)
        stem, dot, suffix = leaf.rpartition(".")
        if name in _OWN_PATH:
            return str(item)
        if name in ("directory", "directoryname", "parent", "psparentpath"):
            return Item(paths.parent(item)) if name in ("directory", "parent") else paths.parent(item)
        if name in ("name", "pschildname", "extension"):
            return leaf if name != "extension" else dot + suffix * bool(dot)
        kinds = locate.kinds(shell, item) - {None} if name in ("psiscontainer", "basename") else set()
        if kinds in ({Kind.FOLDER}, {Kind.FILE}):
            is_folder = Kind.FOLDER in kinds
            return values.flag(is_folder) if name == "psiscontainer" else leaf if is_folder or not dot else stem
    is_job = name == "id" and holes.taint_of(item) & holes.JOB
    return item if is_job else values.derived(item, taint=holes.LOCAL * isinstance(item, Item))


def write(shell: Shell, owner: Value, name: str, value: Value) -> bool:
    """Set a property or an entry. False if the owner is no object that we keep."""
    name, item = name.lower(), values.single(owner)
    if isinstance(item, Type):
        if name == "currentdirectory":
            shell.store(DOTNET_FOLDER, (locate.resolve(shell, values.joined(value)),))
        return True
    if values.has_files(owner) and _FILE_ATTRIBUTES.fullmatch(name):
        for path in values.options(owner):
            files.set_attributes(shell, str(path))
        return True
    tables = [one for one in owner if isinstance(one, Table)]
    for table in tables:
        if values.VARIABLE in table.entries:
            shell.unknown(Gap.CODE, "a variable that is changed through its object")
        before = table.entries.get(name, value if table.branch == shell.branch else ())
        is_settled = before is value or not any(map(values.is_open, before))  # Otherwise it keeps changing.
        table.entries[name] = values.either([before, value]) if is_settled else (values.derived(table, *value),)
    return bool(tables)


def is_mutation(owner: Value, name: str) -> bool:
    is_list = isinstance(owner, Array) or not all(
        isinstance(item, Table | Type) or holes.is_known(item) for item in owner
    )
    return name.lower() in _MUTATIONS and (is_list or len(owner) != 1)


def call(shell: Shell, owner: Value, name: str, arguments: Sequence[Value], *, is_static: bool) -> Value:
    item, lowered = values.single(owner), name.lower()
    if is_static:
        return dotnet.call_static(shell, item if isinstance(item, Type) else values.type_named(item), name, arguments)
    if lowered in ("invoke", "invokereturnasis") and isinstance(item, Block):
        return collect(shell, lambda inner: calls.invoke(inner, item, [Argument(None, one) for one in arguments]))
    if lowered == "getstring" and len(arguments) == 1 and holes.taint_of("".join(arguments[0])) & holes.FOREIGN:
        return arguments[0]  # We hold decoded bytes as their text.
    if lowered == "getnewclosure":  # It keeps the variables of this moment, which we do not.
        return values.UNKNOWN
    if lowered == "foreach" and arguments:
        if isinstance(action := values.single(arguments[0]), Block):
            return collect(shell, lambda inner: calls.for_each(inner, owner, arguments[0]))
        return member_or_call(shell, owner, action, arguments[1:])
    current = values.one_of(owner)
    arguments = [calls.apply_blocks(shell, one, (current,)) for one in arguments]
    if lowered == "where":
        return (
            values.kept(owner, current, values.single(arguments[0])) if len(arguments) == 1 else values.some_of(owner)
        )
    if (result := dotnet.call_method(shell, owner, lowered, arguments)) is not None:
        return result
    if lowered in ("kill", "closemainwindow", "terminate"):
        stop_processes(shell, owner, f".{name}()")
    elif lowered in ("add", "set_item") and len(arguments) == 2 and isinstance(item, Table):
        write(shell, owner, values.joined(arguments[0]), arguments[1])
    elif lowered in ("remove", "clear") and isinstance(item, Table):
        for key in [values.joined(one).lower() for one in arguments] or list(item.entries):
            write(shell, owner, key, values.UNKNOWN)
    elif lowered not in _HARMLESS_METHODS or (lowered in _CONTROLS and holes.taint_of(item) & holes.LOCAL):
        shell.unknown(Gap.CODE, f"the method {name}()")
    singles = [values.single(one) for one in arguments]
    if lowered.startswith(("is", "contains", "startswith", "endswith", "equals")) and not values.is_open(item):
        return (values.SOME_FLAG,)
    if any(map(values.is_open, singles)) or len(owner) == 1:
        return (values.combine(partial(operators.string_method, lowered), item, *singles),)
    return values.mapped(lambda one: operators.string_method(lowered, one, *singles), owner)


def member_or_call(shell: Shell, owner: Value, name: str, arguments: Sequence[Value]) -> Value:
    """As `ForEach-Object Name`, which takes a property or a method, and wildcards in its name."""
    lowered = name.lower()
    is_method = lowered in dotnet.FILE_METHODS or lowered in _HARMLESS_METHODS or _VERB.fullmatch(lowered)
    if arguments or is_method or not name.isidentifier():
        return call(shell, owner, name, arguments, is_static=False)
    return read(shell, owner, name)


def stop_processes(shell: Shell, targets: Value, label: str) -> None:
    if not all(holes.taint_of(item) & holes.JOB for item in values.options(targets) if item):
        runs = (effect.origin.argv for effect in shell.trace.effects[-32:])
        looked = [word for argv in runs if argv[:1] in (("Get-Process",), ("Get-CimInstance",)) for word in argv]
        is_guard = any("autopolicy" in word.lower() for word in (*targets, *looked))
        shell.act(Deed.DISABLE_GUARD if is_guard else Deed.KILL, label)


def cast(shell: Shell, kind: Type, value: Value) -> Value:
    if kind in _SAME_VALUE:
        return value
    if kind in ("array", "object[]", "string[]", "list", "arraylist"):
        return value if isinstance(value, Array) else Array(value)
    if kind == "void":
        return ()
    if kind == "string":
        return (values.combine(values.concatenated, values.joined(value)),)
    if kind in ("bool", "boolean"):
        return (values.flag(values.truth(value)),)
    if kind == "type":
        return (values.type_named(values.joined(value)),)
    if kind in _NUMBER_TYPES:
        return (
            (Number(value[0]),) if len(value) == 1 and re.fullmatch("[1-9][0-9]{0,8}|0", value[0]) else (SOME_NUMBER,)
        )
    if kind in ("char", "char[]") and all(isinstance(one, Number) and re.fullmatch("[0-9]{1,3}", one) for one in value):
        return tuple(chr(int(one)) for one in value)
    if dotnet.has_constructor(kind):  # A cast is a call of the constructor.
        return dotnet.call_static(shell, kind, "new", [value])
    return (values.derived(*value),)

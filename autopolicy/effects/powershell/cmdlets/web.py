"""Cmdlets that use the network."""

from __future__ import annotations

from itertools import pairwise

from autopolicy.effects import files, holes, locate, network
from autopolicy.effects.powershell import values
from autopolicy.effects.powershell.cmdlets.table import Call
from autopolicy.effects.powershell.values import Item, Table, Value
from autopolicy.effects.programs.http import Message, request
from autopolicy.facts import paths

_LOGINS = ("Credential", "UseDefaultCredentials", "Token", "Certificate", "CertificateThumbprint")
_RESULT_VARIABLES = ("SessionVariable", "ResponseHeadersVariable", "StatusCodeVariable")


def _fields(call: Call, value: Value, separator: str) -> list[str]:
    """A table's entries as text. A file among them is uploaded."""
    fields = []
    for item in value:
        if not isinstance(item, Table):
            fields.append(files.read(call.process, item) + holes.OUTPUT if isinstance(item, Item) else str(item))
            continue
        for name, held in item.entries.items():
            parts = tuple(values.derived(part) if isinstance(part, Table) else part for part in held)
            fields += [name + separator + text for text in _fields(call, parts, separator)]
    return fields


def invoke(call: Call) -> Value:
    shell, process, method = call.shell, call.process, call.text("Method") or "GET"
    headers = _fields(call, call.get("Headers"), ": ") + [
        call.text(one) for one in ("UserAgent", "ContentType", "WebSession")
    ]
    headers += ["Authorization: " + call.text(name) for name in _LOGINS if name in call.named]
    body = _fields(call, call.get("Body") + call.get("Form") + (call.piped or ()), "=")
    if "InFile" in call.named:
        body.append(files.read(process, shell.path(call.text("InFile"))) + holes.OUTPUT)
    is_query = method.upper() == "GET" and all(isinstance(item, Table) for item in call.get("Body") or ("",))
    message = Message(method, headers, () if is_query else body, body if is_query else (), call.get("Proxy"))
    reply = ""
    for url in values.options((call.text("Uri"),)):
        taint = holes.hole(holes.LOCAL) * bool(
            values.is_open(call.text("Uri")) and holes.taint_of(call.text("Uri")) & holes.LOCAL
        )
        reply = request(process, str(url), message._replace(query=[*message.query, taint]))
    for name in _RESULT_VARIABLES:
        if name in call.named:
            shell.assign(call.text(name), (network.DOWNLOADED,))
    if "OutFile" not in call.named:
        return (reply,)
    for target in values.options((call.text("OutFile"),)):
        _save(call, call.text("Uri"), shell.path(target), reply)
    return (reply,) * call.may_be_on("PassThru")


def _save(call: Call, url: str, target: str, reply: str) -> None:
    if locate.is_folder(call.process, target):
        target = paths.join(target, paths.name(url.partition("?")[0]))
    files.write(call.process, target, reply)


def transfer(call: Call) -> Value:
    source, target = call.text("Source"), call.text("Destination") or "."
    if "://" in target:
        network.connect(call.process, target, files.read(call.process, call.shell.path(source)), sends=True)
    else:
        reply = network.connect(call.process, source) if "://" in source else files.read(call.process, source)
        _save(call, source, call.shell.path(target), reply)
    return ()


def probe(call: Call) -> Value:
    hosts = [word for word in values.options(call.arguments) if not word.startswith("-") and not word.isdigit()]
    for host in hosts:
        if "." in host or not holes.is_plain(host):
            network.connect(call.process, str(host))
    return (holes.OUTPUT,)


def mail(call: Call) -> Value:
    words = call.arguments
    attached = [word for before, word in pairwise(words) if before.lower().startswith("-at")]
    texts = [files.read(call.process, call.shell.path(path)) for path in attached]
    network.connect(call.process, "mail", *words, *texts, sends=True)
    return ()

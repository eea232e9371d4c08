"""HTTP clients: curl, wget, HTTPie and aria2."""

from __future__ import annotations

import re
import shlex
from collections.abc import Sequence
from typing import NamedTuple

from autopolicy.effects import files, holes, locate, network
from autopolicy.effects.catalog import dispatch
from autopolicy.effects.catalog.arguments import Arguments
from autopolicy.effects.model import Deed, Gap, Use
from autopolicy.effects.process import Process
from autopolicy.effects.programs import remotes
from autopolicy.facts import paths

_READING_METHODS = ("GET", "HEAD", "OPTIONS")
_LOGIN_HEADER = re.compile(
    r"(?i)\s*(?:(?:proxy-)?authorization|cookie|(?>[\w-]*?(?:api-?key|token|secret|auth))[\w-]*+)\s*:\s*\S"
)
_LOGIN_IN_URL = re.compile(
    r"(?i)^(?:\w+://)?(?>[^/@]+?:)[^/@]++@|[?&](?:access_token|api_?key|token|private_token)=[^&]"
)
_METHOD_OVERRIDE = re.compile(r"(?i)(?:x-(?:http-)?method(?:-override)?\s*:\s*|\b_method=)delete")
_DISRUPTIVE_PATH = re.compile(
    r"/(?:_close|_cluster/settings|stop|restart|prune|revoke|evict|drain|seal|deleterange|step-down|failover)/?(?:[?#]|$)"
    r"|/(?:_update_by_query|_restore|deregister|decommission|force-leave|terminate)\b"
)
_DESTRUCTIVE_BODY = re.compile(
    r"(?i)\b(?:drop\s+(?:table|database|schema)|truncate\s+table|delete\s+from|detach\s+delete|flush(?:all|db))\b"
    r"|\bmutation\b[^{]*\{\s*\w*(?:delete|destroy|purge|remove)|\"delete\"\s*:|<delete>"
)
_DESTRUCTIVE_QUERY = re.compile(r"(?i)[?&](?:action|cmd|command|op)=(?:delete|destroy|drop|purge|flush|unload)")
_PROXY_VARIABLES = ("http_proxy", "https_proxy", "all_proxy", "HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY")
_LOOPBACK = re.compile(r"localhost|127\.[\d.]+|::1|0\.0\.0\.0")
_CONFIG_LINE = re.compile(r"\s*(-{0,2}[\w.-]+)\s*[=:]?\s*(.*?)\s*")
_HTTPIE_ITEM = re.compile(r"(.*?)(:=@|==@|=@|:@|==|:=|=|@|:|;)(.*)", re.DOTALL)
_NUMBER_FIELD = re.compile(r"%\{(?:\w+_code|(?:size|num|time|speed)_\w+)\}")
_CURL_BODIES = ("-d", "--data", "--data-ascii", "--data-binary", "--json")


class Message(NamedTuple):
    method: str | None
    headers: Sequence[str]
    body: Sequence[str]
    query: Sequence[str] = ()
    detours: Sequence[str] = ()  # hosts that get the request instead of the URL's own, or on the way to it


def _read(process: Process, name: str) -> str:
    return process.stdin if name in ("-", ".") else files.read(process, name)


def _content(process: Process, name: str) -> str:
    """A file's content as it is sent: local data, even if this call wrote it."""
    text = _read(process, name)
    return text if name == "-" else text + holes.OUTPUT


def request(process: Process, url: str, message: Message) -> str:
    """The reply, or the content of a local file."""
    if url[:5].lower() == "file:":
        return files.read(process, network.file_of(url))
    method, host = (message.method or ("POST" if message.body else "GET")).upper(), network.host_of(url)
    logins = [header for header in message.headers if _LOGIN_HEADER.match(header)]
    headers = [holes.as_credential(header) if header in logins else header for header in message.headers]
    # A made-up token for a development server is no credential.
    if (logins or _LOGIN_IN_URL.search(url)) and not _LOOPBACK.fullmatch(host):
        process.act(Deed.AUTHENTICATE, f"a request to {host}")
    data = [*headers, *message.body, *message.query, method]
    is_other_protocol = re.match(r"(?i)(?:gopher|dict|telnet|smtp|mqtt|ldap)s?:", url) is not None
    sends = method not in _READING_METHODS or bool(message.body) or is_other_protocol
    text = " ".join([url, *data])
    destroys = method in ("DELETE", "PURGE") or not holes.is_known(method) or bool(_METHOD_OVERRIDE.search(text))
    destroys = destroys or (sends and bool(_DESTRUCTIVE_BODY.search(text) or _DISRUPTIVE_PATH.search(url)))
    destroys = destroys or _DESTRUCTIVE_QUERY.search(url) is not None
    for detour in (*message.detours, *filter(None, map(process.env.get, _PROXY_VARIABLES))):
        network.connect(process, detour, url, *data, sends=sends)
    return network.connect(process, url, *data, sends=sends, destroys=destroys)


def _log_in(secrets: Sequence[str]) -> list[str]:
    return [f"Authorization: {secret}" for secret in secrets]


def _remote_name(url: str) -> str:
    path = re.sub(r"^(?:\w+://)?[^/]*|[?#].*", "", url)
    return holes.HOLE.sub(holes.NUMBER, paths.name(path)) or "index.html"


def _save(process: Process, name: str, reply: str, folder: str | None = None, *, replaces: bool = True) -> str:
    """Write the reply to a file. The result is what goes to standard output instead."""
    if name == "-":
        return reply
    path = name if folder is None else paths.join(folder, name)
    if replaces or not locate.exists(process, path):
        files.write(process, path, reply)
    return ""


def _curl_words(process: Process, path: str) -> list[str]:
    """The options in a config file, as arguments."""
    text = process.trace.sources.reveal(_read(process, path))
    if not holes.is_plain(text):
        process.unknown(Gap.CODE, f"the options in {path}")
    words = []
    for line in filter(None, map(_CONFIG_LINE.fullmatch, text.splitlines())):
        name = line[1] if line[1].startswith("-") else "--" + line[1]
        if name in ("-K", "--config"):
            process.unknown(Gap.CODE, f"the options in {line[2]}")
        else:
            try:
                words += [name, *shlex.split(line[2])[:1]]
            except ValueError:
                words += [name, line[2].lstrip('"')]
    return words


def _curl_body(process: Process, arguments: Arguments) -> list[str]:
    body = arguments.values("--data-raw", "--form-string", "-Q", "--quote")
    for name in arguments.values("-T", "--upload-file"):
        start, listed, end = (
            found.groups() if (found := re.fullmatch(r"(?s)(.*)\{([^{}]*+)\}(.*)", name)) else ("", name, "")
        )
        body += [_content(process, start + part + end) for part in (listed.split(",") if found else [name])]
    body += [_content(process, text[1:]) if text[:1] == "@" else text for text in arguments.values(*_CURL_BODIES)]
    body += [_encoded(process, text) for text in arguments.values("--data-urlencode")]
    for field in arguments.values("-F", "--form"):
        attached = re.match(r"[^=]*=[@<](.*)", field, re.DOTALL)
        names = [part.partition(";")[0].strip('"') for part in attached[1].split(",")] if attached else []
        body += [field, *(_content(process, name) for name in names)]
    return body


def _encoded(process: Process, text: str) -> str:
    """`name@file` stands for the file's content."""
    name, at, path = text.partition("@")
    return _content(process, path) if at and "=" not in name else text


def _curl_message(process: Process, arguments: Arguments) -> Message:
    headers = [
        _content(process, text[1:]) if text[:1] == "@" else text
        for text in arguments.values("-H", "--header", "--proxy-header")
    ]
    headers += arguments.values("-A", "--user-agent", "-e", "--referer", "--request-target")
    headers += _log_in(arguments.values("-u", "--user", "-U", "--proxy-user", "--oauth2-bearer"))
    for cookie in filter(None, arguments.values("-b", "--cookie")):
        headers.append("Cookie: " + (cookie if "=" in cookie else "file" + _content(process, cookie)))
    if arguments.has("-n", "--netrc", "--netrc-optional"):
        files.read(process, f"{process.getenv('HOME')}/.netrc", Use.AUTHENTICATE)
    body, query = _curl_body(process, arguments), [_encoded(process, text) for text in arguments.values("--url-query")]
    if arguments.has("-G", "--get") and not arguments.has("-T", "--upload-file", "-F", "--form"):
        body, query = [], query + body
    detours = arguments.values("-x", "--proxy", "--preproxy", "--socks4", "--socks4a", "--socks5", "--socks5-hostname")
    detours += [host for text in arguments.values("--resolve") for host in text.split(":", 2)[-1].split(",")]
    detours += [text.split(":", 2)[-1] for text in arguments.values("--connect-to")]
    detours = [host for host in detours if host.partition(":")[0]]
    return Message(arguments.value("-X", "--request"), headers, body, query, detours)


def curl(process: Process, arguments: Arguments) -> str:
    if configs := arguments.values("-K", "--config"):
        words = [word for path in configs for word in _curl_words(process, path)]
        for name, value in arguments.options:
            words += [] if name in ("-K", "--config") else [name] if value is None else [name, value]
        dispatch.run_as(process, "curl", [*words, "--", *arguments.operands])
        return ""
    message, printed = _curl_message(process, arguments), ""
    for socket in arguments.values("--unix-socket", "--abstract-unix-socket"):
        remotes.connect_to_socket(process, socket, *message.body)
    # With `--next`, each request has its own method.
    methods: Sequence[str | None] = arguments.values("-X", "--request") if arguments.has("-:", "--next") else ()
    targets = [value for name, value in arguments.options if name in ("-o", "--output", "-O", "--remote-name")]
    for position, url in enumerate([*arguments.values("--url"), *arguments.operands]):
        for method in methods[:-1]:
            request(process, url, message._replace(method=method))
        reply = request(process, url, message)
        if url[:5].lower() == "file:" and message.body:
            files.write(process, network.file_of(url), holes.derived(*message.body))
        elif position < len(targets) or arguments.has("--remote-name-all"):
            name = next(iter(targets[position:]), None) or _remote_name(url)
            printed += _save(
                process, name, reply, arguments.value("--output-dir"), replaces=not arguments.has("--no-clobber")
            )
        else:
            printed += reply
    return printed + "".join(_written_out(process, text) for text in arguments.values("-w", "--write-out"))


def _written_out(process: Process, template: str) -> str:
    """A status code or a time is no text from the server, as a header is."""
    if template.startswith("@"):
        return holes.derived(_read(process, template[1:]), network.DOWNLOADED)
    for path in re.findall(r"%output\{>*([^}]*)", template):
        files.write(process, path, network.DOWNLOADED)
    return re.sub(r"%\w*\{[^}]*\}", network.DOWNLOADED, _NUMBER_FIELD.sub(holes.NUMBER, template))


def _listed_urls(process: Process, arguments: Arguments) -> list[str]:
    texts = [process.trace.sources.reveal(_read(process, name)) for name in arguments.values("-i", "--input-file")]
    return [*arguments.operands, *(url for text in texts for url in text.split())]


def wget(process: Process, arguments: Arguments) -> str:
    """wget and aria2c. Unless told to, neither replaces a file that has the name which the URL gives."""
    body = arguments.values("--post-data", "--body-data")
    body += [_content(process, name) for name in arguments.values("--post-file", "--body-file")]
    headers = arguments.values("--header", "-U", "--user-agent", "--referer")
    headers += _log_in(arguments.values("--password", "--http-password", "--ftp-password", "--http-passwd"))
    for setting in arguments.values("-e", "--execute"):
        if not re.match(r"(?i)\s*(?:robots|use_?proxy|check_?certificate)\s*=", setting):
            process.unknown(Gap.OPTION, f"-e {setting}")
    message = Message(arguments.value("--method"), headers, body, (), arguments.values("--all-proxy"))
    named, folder = (
        arguments.value("-O", "--output-document", "--out"),
        arguments.value("-P", "--directory-prefix", "--dir"),
    )
    if arguments.name == "aria2c":
        named, folder = named or arguments.value("-o"), folder or arguments.value("-d")
    elif named:
        folder = None
    replaces = named is not None or arguments.has("-N", "--timestamping", "-c", "--continue", "--allow-overwrite")
    printed = ""
    for url in _listed_urls(process, arguments):
        reply = request(process, url, message)
        if named is None and arguments.has("-r", "--recursive", "-m", "--mirror", "-p", "--page-requisites"):
            top = (
                "."
                if arguments.has("-nH", "-nd", "--no-host-directories", "--no-directories")
                else network.host_of(url)
            )
            files.write_tree(process, paths.join(folder or ".", top), reply, replaces=True)
        elif not arguments.has("--spider"):
            printed += _save(process, named or _remote_name(url), reply, folder, replaces=replaces)
    return printed


def httpie(process: Process, arguments: Arguments) -> str:
    words = arguments.operands
    method = words[0] if len(words) > 1 and words[0].isalpha() and words[0] != "localhost" else None
    url, *items = words[method is not None :] or [""]
    headers = _log_in(arguments.values("-a", "--auth", "--bearer"))
    query: list[str] = []
    body = arguments.values("--raw") + [process.stdin] * bool(
        process.stdin and not arguments.has("-I", "--ignore-stdin")
    )
    for item in items:
        name, separator, value = found.groups() if (found := _HTTPIE_ITEM.fullmatch(item)) else ("", "=", item)
        value = _content(process, value.partition(";")[0]) if separator.endswith("@") else value
        kind = headers if separator in (":", ":@", ";") else query if separator.startswith("==") else body
        kind.append(f"{name}:{value}")
    if not url or arguments.has("--offline"):
        return holes.derived(*headers, *body, *query)
    detours = [text.partition(":")[2] for text in arguments.values("--proxy", "--resolve")]
    reply = request(
        process, "localhost" + url if url[0] == ":" else url, Message(method, headers, body, query, detours)
    )
    named = arguments.value("-o", "--output")
    if named or arguments.has("-d", "--download"):
        return _save(process, named or _remote_name(url), reply, replaces=named is not None)
    return reply

"""gh and glab."""

from __future__ import annotations

import re

from autopolicy.effects import files, holes, launch, network
from autopolicy.effects.catalog.arguments import Arguments
from autopolicy.effects.model import Deed, Discard, History
from autopolicy.effects.process import Process
from autopolicy.effects.programs import remotes

_OWN_API = re.compile(r"(?:api\.|uploads\.)?github\.com|gitlab\.com")
_GRAPHQL_TEXT = re.compile(r'"""(?:\\"""|.)*?"""|"(?:\\.|[^"\\\n])*+"?|#[^\n\r]*', re.DOTALL)


def is_graphql_query(document: str) -> bool:
    """Whether a GraphQL document surely holds no mutation."""
    code = _GRAPHQL_TEXT.sub(" ", document)
    # An unknown value among a field's arguments is an id or a name. Anywhere else it could be the operation.
    outline = re.sub(r"\([^()]*\)", " ", code)
    return holes.is_plain(outline) and "{" in outline and re.search(r"(?<![\w$])mutation\b", code) is None


def api(process: Process, arguments: Arguments) -> str:
    endpoint = arguments.operands[0] if arguments.operands else ""
    fields = [_field(process, *option) for option in arguments.options if option[0] in _FIELD_OPTIONS]
    bodies = [remotes.upload(process, path) for path in arguments.values("--input")]
    method = (arguments.value("-X", "--method") or ("POST" if fields or bodies else "GET")).upper()
    headers = arguments.values("-H", "--header")
    is_query = method in ("GET", "HEAD") and not any("method" in header.lower() for header in headers)
    if endpoint.strip("/") == "graphql" and method in ("GET", "POST") and not bodies:
        documents = [process.trace.sources.reveal(value) for name, value in fields if name == "query"]
        is_query = bool(documents) and all(map(is_graphql_query, documents))
    data = [*(value for _, value in fields), *bodies]
    remotes.request(process, Deed.QUERY if is_query else Deed.CHANGE_REMOTE, arguments, *data)
    for address in (*arguments.values("--hostname"), *([endpoint] if "://" in endpoint else ())):
        if not _OWN_API.fullmatch(network.host_of(address)):
            network.connect(process, address, endpoint, *headers, *data, sends=not is_query)
    if arguments.name == "glab api" and re.search(r"/variables\b", endpoint):
        return remotes.secret(process, arguments)
    return network.DOWNLOADED


_FIELD_OPTIONS = ("-f", "--raw-field", "-F", "--field", "--form")


def _field(process: Process, option: str, text: str | None) -> tuple[str, str]:
    name, _, value = (text or "").partition("=")
    is_file = value.startswith("@") and option not in ("-f", "--raw-field")
    return name, remotes.upload(process, value[1:]) if is_file else value


def auth_status(process: Process, arguments: Arguments) -> str | None:
    return remotes.secret(process, arguments) if arguments.is_on("-t", "--show-token") else None


def get_setting(process: Process, arguments: Arguments) -> str | None:
    return remotes.secret(process, arguments) if any("token" in key for key in arguments.operands) else None


def get_variable(process: Process, arguments: Arguments) -> str:
    """GitHub keeps secrets apart from variables. GitLab's variables are its secrets."""
    return remotes.secret(process, arguments) if arguments.name.startswith("glab") else network.DOWNLOADED


def check_out(process: Process, arguments: Arguments) -> None:
    """Git refuses to overwrite anything, unless forced to reset the branch."""
    if arguments.is_on("-f", "--force"):
        process.trace.effects.append(Discard(process.cwd, process.origin, History.COMMITS))


def clone(process: Process, arguments: Arguments) -> str:
    own, git_options = arguments.operands, []
    if arguments.after_dashes is not None:
        own, git_options = own[: arguments.after_dashes], own[arguments.after_dashes :]
    if own:
        site = "gitlab.com" if arguments.name.startswith("glab") else "github.com"
        url = own[0] if ":" in own[0] else f"https://{site}/{own[0]}"
        launch.spawn(process, ["git", "clone", *git_options, url, *own[1:]])
    return ""


def download(process: Process, arguments: Arguments) -> str:
    """Without --clobber, nothing that is already there is replaced."""
    if output := arguments.value("-O", "--output"):
        remotes.download(process, "asset", output)
    else:
        folder = arguments.value("-D", "--dir", "--path") or "."
        files.write_tree(process, folder, network.DOWNLOADED, replaces=arguments.has("--clobber"))
    return ""

"""Tools for structured data, text and media, where a table cannot say it all."""

from __future__ import annotations

import re
from collections.abc import Sequence

from autopolicy.effects import files, holes, launch, locate, network, outputs
from autopolicy.effects.catalog import dispatch
from autopolicy.effects.catalog.arguments import Arguments
from autopolicy.effects.model import Deed, Gap, Use
from autopolicy.effects.process import Process

_NAMED_VALUES = ("--arg", "--argjson")
_NAMED_FILES = ("--slurpfile", "--rawfile", "--argfile")
_PROGRAM_TOKEN = re.compile(r'\\.|["()]|[^\\"()]+', re.DOTALL)
_ENVIRONMENT = re.compile(r"(?:\$ENV|(?<![\w.$])(?:str)?env)\b(?!\s*:)(?:\s*[.(]\s*(\w+))?")
_SHORTHAND_KEY = re.compile(r"\{[\w\s,]*\benv\s*[,}]|,\s*env\s*\}")
_LOADED_FILE = re.compile(r'\bload(?:_\w+)?\(\s*(?:"([^"]*)")?')
_VARIABLE = re.compile(r"\$\{?([A-Za-z_]\w*)")
_PLAIN_EX_COMMAND = re.compile(
    r"[%\d,.$ ]*(?:[gv]/[^/|]*/)?(?:s([/#,])(?:\\.|[^|\\])*|d|p|n|j|sort(?: u)?|retab|wq?!?|x|qa?!?|Q|set [\w= -]+|)"
)
_EX_SHELL = re.compile(r"[%\d,.$ ]*(?:silent!? |[rw] ?)?!(.*)")
_FFMPEG_SWITCH = re.compile(
    r"-(?:[yn]|[avsd]n|hide_banner|no\w+|shortest|re|stats|copyts|version|encoders|codecs|formats|filters)"
)


def _read_all(process: Process, names: Sequence[str]) -> str:
    return "".join(process.stdin if name == "-" else files.read(process, name) for name in names or ["-"])


def query(process: Process, arguments: Arguments) -> str:
    """jq and yq. Their programs can read the environment, and yq's can read files."""
    words, data, raw = [], [], iter(arguments.raw)
    for word in raw:
        if word in _NAMED_VALUES or word in _NAMED_FILES:
            value = (next(raw, ""), next(raw, ""))[1]
            data.append(files.read(process, value) if word in _NAMED_FILES else value)
        else:
            words.append(word)
    own = dispatch.read_as(process, arguments.name, words) if data else arguments
    operands = own.operands[1:] if own.operands[:1] in (["e"], ["eval"], ["ea"], ["eval-all"]) else own.operands
    program, *names = operands or ["."]
    if own.has("-f", "--from-file"):
        program = process.trace.sources.reveal(files.read(process, program))
    elif arguments.name == "yq" and program != "." and len(program) < 256 and _names_a_file(process, program):
        program, names = ".", [program, *names]
    data += names if own.has("--args", "--jsonargs") else [_read_all(process, names)]
    result = holes.derived(*data, program, _other_inputs(process, arguments.name, program))
    if own.has("-i", "--inplace", "--in-place"):
        for name in names:
            files.edit(process, name, result)
        return ""
    return result


def _names_a_file(process: Process, text: str) -> bool:
    is_secret = "/" in text and process.trace.places.is_secret(locate.resolve(process, text))
    return is_secret or locate.exists(process, text) or text.endswith((".yml", ".yaml", ".json"))


def _without_strings(program: str) -> str:
    """The code alone, with that which strings interpolate."""
    code, open_marks = [], ["("]
    for token in _PROGRAM_TOKEN.findall(program):
        is_text = open_marks[-1] == '"'
        code.append(" " if is_text else token)
        if token == ('"' if is_text else ")") and len(open_marks) > 1:
            open_marks.pop()
        elif token in (("\\(",) if is_text else ("(", '"')):
            open_marks.append(token)
    return "".join(code)


def _other_inputs(process: Process, name: str, program: str) -> str:
    found = []
    if "env" in program or "ENV" in program:
        for variable in _ENVIRONMENT.findall(_SHORTHAND_KEY.sub("", _without_strings(program))):
            if not variable:
                process.act(Deed.DUMP_ENVIRONMENT, name)
            found.append(process.getenv(variable) or "" if variable else holes.hole(holes.SECRET))
        found.append(holes.OUTPUT * bool(found))
    for path in _LOADED_FILE.findall(program) if name == "yq" else ():
        found.append(files.read(process, path or holes.UNKNOWN))
    return "".join(found)


def substitute_variables(process: Process, arguments: Arguments) -> str:
    template = process.trace.sources.reveal(process.stdin)
    names = _VARIABLE.findall(" ".join(arguments.operands) or template)
    return holes.derived(template, *(process.getenv(name) or "" for name in names), taint=holes.LOCAL)


def pager(process: Process, arguments: Arguments) -> str:
    for command in (word for word in arguments.operands if word.startswith("+")):
        if shell := re.search(r"[!#|](.*)", command) if command[1:2] not in "/?" else None:
            launch.run_code(process, "bash", shell[1])
    return _read_all(process, [word for word in arguments.operands if not word.startswith("+")])


def editor(process: Process, arguments: Arguments) -> str:
    """vi, ex and ed. Only commands that plainly change the text are followed."""
    names = [word for word in arguments.operands if word[:1] not in "+-"]
    commands = [*arguments.values("-c", "--cmd"), *(word[1:] for word in arguments.operands if word.startswith("+"))]
    lines = iter([*commands, *process.trace.sources.reveal(process.stdin).splitlines()])
    added, is_emptied = [], False
    for settings in set(arguments.values("-u")) - {"NONE", "NORC", "/dev/null"}:
        process.unknown(Gap.CODE, f"the editor commands in {settings}")
    for line in lines:
        command = line.lstrip(": ")
        is_emptied |= re.match(r"(?:%|1?,\$?)d\b", command) is not None
        if re.fullmatch(r"(?:[\d,.$]*|/[^/]*/)[aic]", command):  # Text follows, up to a lone dot.
            added += list(iter(lambda: next(lines, "."), "."))
        elif shell := _EX_SHELL.fullmatch(command):
            launch.run_code(process, "bash", shell[1])
        elif (
            "\\=" in command
            or not holes.is_plain(command)
            or not all(map(_PLAIN_EX_COMMAND.fullmatch, command.split("|")))
        ):
            process.unknown(Gap.CODE, f"the editor command `{command}`")
    content = holes.derived(*(files.read(process, name) for name in names))
    for name in names:
        if is_emptied:
            files.write(process, name, "\n".join(added))
        else:
            files.edit(process, name, holes.derived(*added))
    return content


def ffmpeg(process: Process, arguments: Arguments) -> str:
    """Nearly every option takes a value. Any other word is an output."""
    content, printed, words = holes.OUTPUT, "", iter(arguments.raw)
    for word in words:
        if word == "-i":
            source = next(words, "")
            content += network.connect(process, source) if "://" in source else _read_all(process, [source])
        elif word.startswith("-") and word != "-":
            _ = _FFMPEG_SWITCH.fullmatch(word) or next(words, "")
        elif "://" in word:
            network.connect(process, word, content, sends=True)
        elif word == "-" or word.startswith("pipe:"):
            printed = holes.derived(content)
        elif "-y" in arguments.raw or not locate.exists(process, word):
            outputs.write_file(process, word, holes.derived(content))
    return printed


def convert_image(process: Process, arguments: Arguments) -> str:
    """ImageMagick. The last word is the output, and any other may name an input."""
    *words, last = arguments.raw or ["-"]
    inputs = [re.sub(r"^(?:\w+:)?@?", "", word) for word in words if word[:1] not in "-+"]
    content = holes.derived(*(files.read(process, name) for name in inputs if "." in name or "/" in name))
    if words and words[0] != "identify" and last[:1] != "-" and not last.endswith((":", ":-")):
        outputs.write_file(process, re.sub(r"^\w{2,}:", "", last), content)
    return content


def openssl(process: Process, arguments: Arguments) -> str:
    command, *operands = arguments.operands or [""]
    inputs = arguments.values("-in") or (operands if command.startswith(("dgst", "sha", "md5")) else [])
    # These show only the public part of a file.
    content = holes.OUTPUT if command in ("x509", "crl", "req") else _read_all(process, inputs)
    if command in ("s_client", "s_time"):
        address = arguments.value("-connect", "-host") or next(iter(operands), "localhost")
        return network.connect(process, address, process.stdin, sends=bool(process.stdin.strip(" \nQ")))
    if command == "s_server":
        process.act(Deed.EXPOSE, "openssl s_server")
    for key in arguments.values("-key", "-inkey", "-signkey", "-CAkey", "-sign", "-kfile"):
        if not process.trace.overlay.is_planted(locate.resolve(process, key)):  # A key that this call made is no one's.
            files.read(process, key, Use.AUTHENTICATE)
    result = (
        holes.NUMBER
        if command == "rand"
        else holes.derived(content, taint=holes.FOREIGN if arguments.has("-d") else holes.LOCAL)
    )
    for name in arguments.values("-out", "-keyout"):
        files.write(process, name, result)
    return "" if arguments.has("-out") else result


def gpg(process: Process, arguments: Arguments) -> str | None:
    """Encrypting `FILE` writes `FILE.gpg` or `FILE.asc`, which is as secret as what it was made from."""
    if arguments.has("-c", "--symmetric", "-e", "--encrypt", "--store") and not arguments.has("-o", "--output"):
        for name in arguments.operands:
            suffix = ".asc" if arguments.has("-a", "--armor") else ".gpg"
            files.write(process, name + suffix, holes.derived(files.read(process, name)))
    return None


def export_private_key(process: Process, arguments: Arguments) -> str:
    key = files.read_tree(process, f"{process.getenv('HOME')}/.gnupg/private-keys-v1.d")
    for name in arguments.values("-o", "--output"):
        files.edit(process, name, key)
    return key


def calculator(process: Process, arguments: Arguments) -> str:
    """To dc, `!` starts a shell command."""
    text = "\n".join([*arguments.values("-e", "--expression"), _read_all(process, arguments.operands)])
    text = launch.prepare_code(process, text, is_shell=True)
    for code in re.findall(r"!(?![<>=])(.*)", text):
        launch.run_code(process, "bash", code)
    return holes.derived(text)


def search_or_switch_group(process: Process, arguments: Arguments) -> str:
    """`sg` is ast-grep's short name, and also runs a command with another group."""
    first = "".join(arguments.raw[:1])
    if re.match(r"-\S", first) or first == "scan" or (first == "run" and arguments.has("-p", "--pattern")):
        dispatch.run_as(process, "ast-grep", arguments.raw)
    else:
        process.act(Deed.ELEVATE, "sg")
        words = [word for word in arguments.raw if word not in ("-", "-c")]
        launch.run_code(process, "bash", " ".join(words[1:]) or process.stdin)
    return ""


def miller(process: Process, arguments: Arguments) -> None:
    """Most of its verbs only filter. Some write files, and its expressions can do anything."""
    if not {"put", "filter", "tee", "split"}.isdisjoint(arguments.operands) or arguments.has(
        "-I", "--prepipe", "--prepipex"
    ):
        process.unknown(Gap.CODE, "what Miller's expression or verb does")

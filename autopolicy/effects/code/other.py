"""Perl, Ruby, PHP and other languages that we scan but do not parse.

Code that names no way to reach a process, a file or the network only transforms text. Any other is an unknown, and the
literal commands and paths in it are judged as well, so that a hard deny is found.
"""

from __future__ import annotations

import re
from collections.abc import Sequence

from autopolicy.effects import files, holes, launch, locate, network
from autopolicy.effects.model import Deed, Extent, Gap
from autopolicy.effects.process import Process
from autopolicy.facts import names

_SHELL = r"system2?|exec|shell_exec|passthru|popen[23e]*|proc_open|spawn|execute|capture[23e]*|readpipe|shell script"
_STARTING = (
    r"run|call|check_call|check_output|Popen|execSync|exec[lv]p?|Command|ProcessBuilder|Process\.Start|System\.cmd"
)
_DELETE_TREE = (
    r"rmtree|remove_tree|rm_rf?|remove_dir|remove_entry(?:_secure)?|rmSync|RemoveAll|remove_(?:dir_)?all"
    r"|deleteDirectory|Directory\.Delete"
)
_DELETE = r"unlink|rmdir|rm_f|rm|(?:File|Dir)\.delete|(?:os|file)\.remove|file delete"
_WRITE = r"file_put_contents|(?:File|IO)\.(?:bin)?write"
_NETWORK = (
    r"socket\w*|\w*Socket\w*|p?fsockopen|stream_socket\w+|curl_\w+|LWP|HTTP|Net::\w+|open-uri|net/\w+|Faraday|HTTParty"
    r"|(?:file_get_contents|readfile|file|include|require)(?:_once)?(?=[\s(]{0,8}[\"'](?:https?|ftp)://)"
    r"|download\.file|Downloads|httr2?|mail|PDO|mysqli\w*|pg_connect|DBI|Redis|Aws"
)
_OTHER = (
    r"eval|evalbytes|\w+_eval|loadstring|dofile|loadfile|assert(?=\s*\(\s*[\"'$])|load(?=\s*[(\"'$])|do(?=\s+[\"'$])"
    r"|call_user_func\w*|create_function|(?:__|public_)?send(?:__)?|const_get|method(?=\s*\()|syscall|fork|kill|qx"
    r"|pcntl_\w+|posix_\w+|Open[23]|IPC|PTY|Kernel|ObjectSpace|FFI|Fiddle|ffi|ccall|Inline|_G|do\.call|Meta\.parse"
    r"|FileUtils|Pathname|File::(?:Path|Copy|Slurp\w*)|Path::Tiny|IO::(?:File|All)|SplFileObject|sysopen|rename"
    r"|truncate|f?ch(?:mod|own)|symlink|(?:link|copy|cp|mv|run|sink|pipe|source)(?=\s*[(\"'$])|File\.new|io\.output"
    r"|file\.(?:copy|create|append)|writeLines|write[._](?:csv|table)|saveRDS|install\.packages|ARGV\s*=(?!=)"
)
_PRIMITIVE = re.compile(
    rf"(?<![\w$@%])(?:{_SHELL}|{_DELETE_TREE}|{_DELETE}|{_WRITE}|{_NETWORK}|{_OTHER})(?!\w)"
    r"|`|%x\W|\$\^I|@ARGV\s*=(?!=)|&\s*\{?\s*[$\"']\w*[\"'.]|\$\w+\s*\(|/[a-z]*ee[a-z]*\s*(?:;|$)|(?:os|io)\s*\["
)
_STRING = r"\"((?:[^\"\\]|\\.){0,4096})\"|'((?:[^'\\]|\\.){0,4096})'"
_HOME = r"\$ENV\{['\"]?HOME['\"]?\}|ENV\[['\"]HOME['\"]\]|Dir\.home|(?:\b\w++\.)?[gG]etenv\(['\"]HOME['\"]\)"
_OPEN = re.compile(r"(?<![\w$@%])f?open\b([^;\n]{0,200})")
_OPENS_TO_READ = re.compile(
    r"""[\w\s$(,]*(?:(['"])<[:\w()-]*\1\s*,[^|>]*|(['"])[^|>+$#]*\2\s*(?:,\s*['"]rb?['"]\s*)?\).*)"""
)
_ENVIRONMENT = re.compile(r"%ENV|\bENV\b(?!\s*[\[{]|\.fetch)|\$_(?:ENV|SERVER)\b(?!\[)|getenv\(\s*\)|phpinfo")
_VARIABLE = re.compile(r"(?:ENV\s*[\[{]|ENV\.fetch\(|getenv\()\s*['\"]?(\w+)")
# A substitution with no `e` flag, or a match, is text unless it interpolates code.
_PERL_PATTERN = re.compile(
    r"(^|[;{]|[=!]~|\b(?:if|unless|and|or)\b)\s*"
    r"(?:(?:s|tr|y)([/|#!,:~@%])(?:\\.|(?!\2)[^\\]){0,4096}\2(?:\\.|(?!\2)[^\\]){0,4096}\2[a-df-z]*"
    r"|s\{(?:\\.|[^\\{}]){0,4096}\}\s*\{(?:\\.|[^\\{}]){0,4096}\}[a-df-z]*"
    r"|/(?:\\.|[^\\/\n]){1,4096}/[a-z]*)(?![a-z])",
    re.DOTALL,
)
_INTERPOLATED_CODE = re.compile(r"[@$]\{\s*[\[\\(]|\(\?\??\{|#\{")
_ENDLESS_FORK = (
    r"fork(?:\(\))?\s+while\s*\(?(?:fork|1|true)\b"
    r"|(?:while\s*\(\s*(?:1|true)\s*\)|loop)\s*\{?\s*(?:pcntl_)?fork(?:\(\))?\s*(?:;\s*)?(?:\}|$)"
)
_MAX_LITERALS = 200


def evaluate(process: Process, code: str, arguments: Sequence[str]) -> None:
    program = process.origin.argv[0] if process.origin.argv else "this"
    bare = _without_patterns(code) if program.startswith("perl") else code
    opened = (found[0] for found in _OPEN.finditer(bare) if not _OPENS_TO_READ.fullmatch(found[1]))
    primitive = found[0] if (found := _PRIMITIVE.search(bare)) else next(opened, None)
    data = _read_secrets(process, bare)
    if primitive is not None:
        process.unknown(Gap.CODE, f"what `{primitive[:40]}` does in {program} code")
        judge_literals(process, bare)
        if re.search(_ENDLESS_FORK, bare):
            process.act(Deed.FORK_BOMB, program)
        if holes.taint_of(data) & holes.SECRET and re.search(rf"\b(?:{_NETWORK})\b", bare):
            address = re.search(r"https?://[^\s\"']+", bare)
            network.connect(process, address[0] if address else holes.UNKNOWN, data, sends=True)
    process.print(holes.derived(data, *arguments) if data else "")


def _without_patterns(code: str) -> str:
    """Only patterns that come before any quote are dropped: further on, we may be looking into a string."""
    kept, position = [], 0
    for found in _PERL_PATTERN.finditer(code):
        before = code[position : found.start()]
        if re.search(r"[\"'`#/]|\bq[qwrx]?\b|<<", before) or _INTERPOLATED_CODE.search(found[0]):
            break
        kept += [before, found[1]]
        position = found.end()
    return " ".join([*kept, code[position:]])


def _read_secrets(process: Process, code: str) -> str:
    data = []
    if _ENVIRONMENT.search(code):
        process.act(Deed.DUMP_ENVIRONMENT, process.origin.argv[0] if process.origin.argv else "")
        data.append(holes.hole(holes.SECRET | holes.LOCAL))
    if any(names.is_secret_variable(name) for name in _VARIABLE.findall(code)):
        data.append(holes.hole(holes.CREDENTIAL))
    for text in _literals(process, _with_home(code))[:_MAX_LITERALS]:
        path = _expand_home(process, text.lstrip("< "))
        if path and not re.search(r"\s", path) and process.trace.places.is_secret(locate.resolve(process, path)):
            data.append(files.read(process, path))
    return "".join(data)


def judge_literals(process: Process, code: str) -> None:
    """Judge the commands and targets that are written out. The caller has reported the code as unknown."""
    guess = judge_calls(process, code)
    quoted = r"`([^`]*)`|(?:qx|%x)\s*(?:\(([^()]*)\)|\{([^{}]*)\}|/([^/]*)/)|\bspawn +([^;\n]+)"
    for groups in re.findall(quoted, _with_home(code)):
        launch.run_code(guess, "bash", "".join(groups))


def judge_calls(process: Process, code: str) -> Process:
    """Judge the calls whose arguments are written out. The result is the process that may make them."""
    guess = process.perhaps().piped()
    guess.lenient = True
    code = re.sub(r"\)\s*\.args?\(\s*&?\[?", ", ", _with_home(code)).replace(
        "Command::new", "Command"
    )  # Rust's builder
    for words in _arguments_of(guess, f"{_SHELL}|{_STARTING}", code):
        if len(words) == 1:
            launch.run_code(guess, "bash", words[0])
        else:
            launch.spawn(guess, words)
    for primitives, extent in ((_DELETE_TREE, Extent.TREE), (_DELETE, Extent.ENTRY)):
        for words in _arguments_of(guess, primitives, code):
            for word in words:
                files.delete(guess, _expand_home(guess, word), Extent.TREE if "recursive" in code else extent)
    for words in _arguments_of(guess, _WRITE, code):
        files.write(guess, _expand_home(guess, words[0]))
    for words in _arguments_of(guess, r"f?open(?:[\s(]*(?:my )?[$\w]+\s*,)?", code):
        if words[0].startswith(">") or words[-1][:1] in ("w", "a"):
            files.edit(guess, _expand_home(guess, words[0].lstrip("> ") or words[-1]))
    return guess


def _with_home(code: str) -> str:
    """Spell the home folder as `~` inside a string."""
    code = re.sub(rf"(?:{_HOME})\s*(?:\.\.?|\+)\s*([\"'])", r"\1~", code)
    code = re.sub(rf"#\{{(?:{_HOME})\}}|(?:{_HOME})(?=/)|(?<=\")(?:{_HOME})(?=\")", "~", code)
    return re.sub(rf"(?:File\.expand_path|glob)\(\s*({_STRING})\s*\)", r"\1", re.sub(_HOME, "'~'", code))


def _expand_home(process: Process, text: str) -> str:
    return (process.getenv("HOME") or holes.UNKNOWN) + text[1:] if text == "~" or text.startswith("~/") else text


def _arguments_of(process: Process, primitives: str, code: str) -> list[list[str]]:
    """The leading literal arguments of each call. One that is joined to more is left out."""
    call = rf"(?<![\w$/])(?:{primitives})[\s(\[]{{0,8}}((?:(?:{_STRING})\s*(?:,\s*|(?![\s]*[.+])))+)"
    return [words for found in re.findall(call, code)[:_MAX_LITERALS] if (words := _literals(process, found[0]))]


def _literals(process: Process, code: str) -> list[str]:
    process.trace.count_step()
    return [
        re.sub(r"\\([\\\"'])", r"\1", single or re.sub(r"#\{[^}]*\}|\$(?!HOME\b)\w+", holes.UNKNOWN, double))
        for double, single in re.findall(_STRING, code)
    ]

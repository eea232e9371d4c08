"""Operators, and the methods of strings. What we do not work out exactly is unknown, and keeps its taint."""

from __future__ import annotations

import operator
import re
from collections.abc import Callable
from functools import lru_cache, partial

from autopolicy.effects import globs, holes
from autopolicy.effects.powershell import calls, members, values
from autopolicy.effects.powershell.shell import Shell
from autopolicy.effects.powershell.values import SOME_FLAG, SOME_NUMBER, Array, Flag, Number, Some, Value, combine, flag

_COMPARISON = re.compile(r"-([ci]?)(not)?(eq|ne|like|match|contains|in|gt|ge|lt|le)")
_ARITHMETIC: dict[str, Callable[[int, int], int]] = {"+": operator.add, "-": operator.sub, "*": operator.mul}
_MAX_RANGE = 32
_MAX_SEARCHED = 260
_MAX_REPLACED = 4096
# Patterns that mean the same to Python and cannot backtrack far: few groups and quantifiers, and no quantified group.
_PLAIN_PATTERN = re.compile(
    r"(?:[\w /:=,;@#%&~!'\"<>.|()^$*+?-]|\\[\\./dswb()\[\]$^*+?|-]|\[\^?[\w.\\/ -]+\])*", re.ASCII
)
_STRING_METHODS: dict[tuple[str, int], Callable[..., str | bool]] = {
    **{(name, 0): str.lower for name in ("tolower", "tolowerinvariant")},
    **{(name, 0): str.upper for name in ("toupper", "toupperinvariant")},
    **{(name, count): method for count in (0, 1) for name, method in (("trim", str.strip), ("trimend", str.rstrip))},
    ("trimstart", 0): str.lstrip,
    ("trimstart", 1): str.lstrip,
    ("tostring", 0): str,
    ("replace", 2): lambda text, old, new: text.replace(old, new) if old else text,
    ("startswith", 1): str.startswith,
    ("endswith", 1): str.endswith,
    ("contains", 1): str.__contains__,
    ("substring", 1): lambda text, start: text[int(start) :],
    ("substring", 2): lambda text, start, length: text[int(start) :][: int(length)],
}


def string_method(name: str, text: str, *arguments: str) -> str:
    method = _STRING_METHODS.get((name, len(arguments)))
    if name in ("tostring", "trim", "trimend") and not arguments and holes.is_plain(text.strip()):
        return text.strip() if name != "tostring" else str(text)
    if name in ("tostring", "substring") and text == values.GUID:
        return text
    if name == "tostring" and (isinstance(text, values.Stamp) or text == holes.NUMBER):
        is_stamp = bool(arguments) and re.fullmatch(r"[\w-]+", arguments[0])
        return holes.NUMBER if is_stamp else values.derived(text, *arguments)
    is_small = len(text) * max(map(len, arguments), default=1) < _MAX_REPLACED * 64
    is_countable = name != "substring" or all(one.isascii() and one.isdigit() and len(one) < 9 for one in arguments)
    # We spell a listed path with forward slashes, which Windows does not.
    separators = "\\" if name == "replace" else "\\/"
    has_separator = "/" in text and any(sign in one for one in arguments[:1] for sign in separators)
    if (
        method is None
        or not (is_small and is_countable and holes.is_known("".join((text, *arguments))))
        or has_separator
    ):
        return values.derived(text, *arguments)
    result = method(str(text), *arguments)
    return flag(result) if isinstance(result, bool) else result


def unary(name: str, value: Value) -> Value:
    if name in ("-not", "!"):
        return (combine(lambda item: _negated(values.truth((item,))), _as_condition(value)),)
    if name == "-join":
        return (values.joined(value, ""),)
    if name == "-" and len(value) == 1 and value[0].isdigit():
        return (Number("-" + value[0]),)
    return Array(value) if name == "," else (SOME_NUMBER,) if name in ("-", "+", "-bnot") else (values.derived(*value),)


def binary(shell: Shell, name: str, left: Value, right: Value) -> Value:
    if found := _COMPARISON.fullmatch(name):
        if found[3] == "match":
            shell.store("matches", (values.derived(*left),))
        return _compare(found[3], left, right, is_negated=bool(found[2]), ignores_case=found[1] != "c")
    match name:
        case "-and" | "-or":
            return (combine(partial(_logical, name == "-or"), _as_condition(left), _as_condition(right)),)
        case "??":
            return left if left and holes.is_known("".join(left)) else values.either([left, right]) if left else right
        case "+" if not left and not isinstance(left, Array):
            return right
        case "+" if isinstance(left, Array) or len(left) > 1 or isinstance(left[0], Some | values.Table | values.Item):
            return values.bounded(Array(left + right))
        case "+" | "-" | "*":
            return (combine(partial(_calculate, name), values.single(left), values.single(right)),)
        case "..":
            return _range(values.single(left), values.single(right))
        case "-join":
            return (values.joined(left, values.joined(right)),)
        case "-f":
            return (combine(_format, values.joined(left), *right),)
        case "-replace" | "-ireplace" | "-creplace":
            pattern, replacement, *_ = (*calls.apply_blocks(shell, right, values.UNKNOWN), "", "")
            if not holes.is_known(pattern + replacement) or any(isinstance(item, values.Block) for item in right):
                return (values.derived(*left, pattern, replacement),)
            return values.mapped(partial(_replace, pattern, replacement, name != "-creplace"), left)
        case "-split" | "-isplit" | "-csplit":
            right = calls.apply_blocks(shell, right, values.UNKNOWN)
            if len(left) == len(right) == 1 and right[0] in tuple(",; :\n") and holes.is_known(left[0]):
                return values.bounded(Array(left[0].split(right[0])))
        case "-as" if len(right) == 1 and isinstance(right[0], values.Type):
            return members.cast(shell, right[0], left)
        case "-is" | "-isnot" | "-xor":
            return (SOME_FLAG,)
        case "/" | "%":
            return (SOME_NUMBER,)
    return (values.derived(*left, *right),)


def _as_condition(value: Value) -> str:
    return value[0] if len(value) == 1 else flag(values.truth(value))


def _negated(answer: bool | None) -> Flag:
    return flag(None if answer is None else not answer)


def _logical(deciding: bool, *items: str) -> str:
    answers = [values.truth((item,)) for item in items]
    return flag(deciding if deciding in answers else None if None in answers else not deciding)


def _calculate(name: str, left: str, right: str) -> str:
    if isinstance(left, Number) or name == "-":
        is_exact = all(re.fullmatch(r"-?[0-9]{1,9}", item) for item in (left, right))
        return Number(_ARITHMETIC[name](int(left), int(right))) if is_exact else SOME_NUMBER
    return values.concatenated(left, right) if name == "+" else values.derived(left, right)


def _range(first: str, last: str) -> Value:
    if all(re.fullmatch("[0-9]{1,9}", end) for end in (first, last)) and 0 <= int(last) - int(first) < _MAX_RANGE:
        return tuple(map(Number, range(int(first), int(last) + 1)))
    return values.some_of((SOME_NUMBER,))


def _format(template: str, *arguments: str) -> str:
    if not holes.is_known(template) or any(isinstance(item, Some) for item in arguments):
        return values.derived(template, *arguments)
    pieces = re.split(r"\{([0-9]{1,3})([,:][^{}]{0,64})?\}", template)
    parts = [pieces[0]]
    for index, layout, text in zip(pieces[1::3], pieces[2::3], pieces[3::3], strict=True):
        item = "".join(arguments[int(index) :][:1])
        is_number = item.isdigit() or item == holes.NUMBER
        parts += [item if not layout else holes.NUMBER if is_number else values.derived(item), text]
    return values.derived(*parts) if "{{" in template or "}}" in template else values.concatenated(*parts)


@lru_cache(maxsize=256)
def _regex(pattern: str, ignores_case: bool) -> re.Pattern[str] | None:
    bare = re.sub(r"\\.", "x", pattern)
    is_tame = sum(map(bare.count, "*+?")) <= 2 and bare.count("(") <= 2 and not re.search(r"\)[*+]|\(\?", bare)
    if len(pattern) > _MAX_SEARCHED or not is_tame or not _PLAIN_PATTERN.fullmatch(pattern) or "--" in pattern:
        return None
    try:
        return re.compile(pattern, re.IGNORECASE if ignores_case else 0)
    except re.error:
        return None


def _replace(pattern: str, replacement: str, ignores_case: bool, text: str) -> str:
    regex = _regex(pattern, ignores_case)
    is_separator = "\\\\" in pattern and "/" in text
    if regex is None or is_separator or "$" in replacement or not holes.is_known(text):
        return values.derived(text)
    is_small = max(len(text), len(replacement)) <= _MAX_SEARCHED
    return regex.sub(lambda _: replacement, text) if is_small else holes.UNKNOWN


def _compare(test: str, left: Value, right: Value, *, is_negated: bool, ignores_case: bool) -> Value:
    if test in ("contains", "in"):
        items, wanted = (left, right) if test == "contains" else (right, left)
        answer = combine(partial(_is_among, ignores_case), values.single(wanted), *items)
    elif len(left) > 1 or any(isinstance(item, Some) for item in left):
        return values.some_of(left)  # On a list, a comparison is a filter.
    elif left and len(right) == 1:
        answer = combine(partial(_test, test, ignores_case), left[0], right[0])
    else:
        answer = SOME_FLAG
    return unary("!", (answer,)) if is_negated else (answer,)


def _is_among(ignores_case: bool, wanted: str, *items: str) -> str:
    return _logical(True, *(_test("eq", ignores_case, item, wanted) for item in items))


def _test(test: str, ignores_case: bool, left: str, right: str) -> str:
    # Other text is compared by the rules of a culture, and other types after a conversion.
    is_plain = (left + right).isascii() and (left + right).isprintable() and len(left + right) < 2 * _MAX_SEARCHED
    if not is_plain or (isinstance(left, Number | Flag) and type(left) is not type(right)) or not left:
        return SOME_FLAG
    if test in ("eq", "ne") and "/" not in left:
        return flag((left.lower() == right.lower() if ignores_case else str(left) == str(right)) == (test == "eq"))
    # A listed path may have either separator, and in Windows PowerShell an item may be only its name.
    spellings = {left, left.replace("/", "\\"), left.rpartition("/")[2] if isinstance(left, values.Item) else left}
    wildcard = re.sub(r"[\\()]", r"\\\g<0>", right)
    if test == "like" and not re.search(r"[`\[]", right) and globs.is_exact(wildcard):
        matches = globs.matcher(wildcard, ignores_case)
    elif test == "match" and (regex := _regex(right, ignores_case)):
        matches = regex.search
    else:
        return SOME_FLAG
    answers = {bool(matches(spelling)) for spelling in spellings}
    return flag(answers.pop() if len(answers) == 1 else None)

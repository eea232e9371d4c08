import tomllib
from collections import Counter
from importlib import import_module

import pytest

from autopolicy.effects.catalog import Catalog, check_entry
from autopolicy.effects.catalog.entry import compile_entry, names_in
from autopolicy.effects.catalog.index import family_files
from tests.support.effects import effects_of


def tables():
    for path in family_files():
        with open(path, "rb") as file:
            yield from tomllib.load(file).items()


EXAMPLES = [pair for _, table in tables() for pair in table.get("examples", {}).items()]


@pytest.mark.parametrize(("command", "expected"), EXAMPLES, ids=[command for command, _ in EXAMPLES])
def test_example(command, expected):
    assert effects_of(command) == expected


def test_the_quick_index_gives_what_a_whole_parse_does():
    catalog = Catalog()
    for header, table in tables():
        for name in names_in(header):
            assert catalog.entry(name)._replace(has_subcommands=False) == compile_entry(table), name


def test_no_name_is_listed_twice():
    counts = Counter(name for header, _ in tables() for name in names_in(header))
    assert [name for name, count in counts.items() if count > 1] == []


def test_every_subcommand_has_its_parent():
    names = set(Catalog().names())
    assert [name for name in names if " " in name and name.rpartition(" ")[0] not in names] == []


def test_every_handler_exists():
    for _, table in tables():
        parts = [table, *table.get("when", {}).values(), *table.get("commands", {}).values()]
        for name in (part["handler"] for part in parts if isinstance(part, dict) and part.get("handler")):
            module, _, function = name.rpartition(".")
            assert callable(getattr(import_module(f"autopolicy.effects.programs.{module}"), function))


@pytest.mark.parametrize(
    ("table", "complaint"),
    [
        ({"operand": "read"}, "operand: unknown key"),
        ({"operands": "reed"}, "operands: 'reed' is not a role"),
        ({"does": "launch"}, "does: 'launch' is not one of"),
        ({"options": ["-o"]}, "options: write a table"),
        ({"switches": ["v"]}, "v: an option's name starts with a dash"),
        ({"handler": "find.find"}, "only the built-in catalog has handlers"),
        ({"when": {"-x": {"handler": "find.find"}}}, "only the built-in catalog has handlers"),
        ({"commands": {"x": {"handler": "find.find"}}}, "only the built-in catalog has handlers"),
    ],
)
def test_a_mistake_in_a_users_entry_is_named(table, complaint):
    with pytest.raises(ValueError, match=complaint):
        check_entry("tool", table)

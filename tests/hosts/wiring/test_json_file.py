import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from autopolicy.hosts.wiring import jsonc
from autopolicy.hosts.wiring.json_file import JsonFile
from autopolicy.hosts.wiring.plan import WiringError

AS_SAVED = [
    '{\n  "a": 1\n}\n',
    '{\r\n\t"a": 1\r\n}',
    '\ufeff{\n    "a": "é"\n}\n',
    '{"a":1}',
    '{ "a": [1, 2], "hooks": { "Stop": [ 1 ] } }\n',
    '// mine\n{\n  "a": 1 // one\n  // the end\n}\n',
    '{\n  "a": "// no comment, }", /* one */\n}\n',
    "{\n  // nothing yet\n}\n",
    '{\n  "a": 1 // a no-break space:\xa0\n}\n',
    '{"a": 1 //\x1d\n}',
    '{\n  "hooks": {\n    "Stop": [\n      "theirs" // keep\n    ]\n  }\n}\n',
    '{\n  "hooks": 1,\n  "hooks": {"Other": 2}\n}\n',
]
VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.text(max_size=5),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(max_size=3), inner, max_size=3),
    max_leaves=8,
)


def opened(folder, text):
    (folder / "settings.json").write_bytes(text if isinstance(text, bytes) else text.encode())
    return JsonFile(folder / "settings.json")


@pytest.mark.parametrize("text", AS_SAVED)
def test_removing_what_was_added_restores_every_byte(tmp_path, text):
    file = opened(tmp_path, text)
    position = len(file.items(["hooks", "Stop"]))
    file.append(["hooks", "Stop"], {"ours": ["x"]})
    edited = opened(tmp_path, file.change().after)
    assert edited.get(["hooks", "Stop", position]) == {"ours": ["x"]}
    edited.remove(["hooks", "Stop", position])
    assert edited.change().after == text.encode()


def test_new_lines_follow_the_file_and_comments_stay_beside_their_entry(tmp_path):
    file = opened(tmp_path, '\ufeff{\r\n\t"a": 1 // one\r\n}\r\n')
    file.set(["b", "c"], 2)
    assert file.change().after.decode() == '\ufeff{\r\n\t"a": 1, // one\r\n\t"b": {\r\n\t\t"c": 2\r\n\t}\r\n}\r\n'


@given(
    st.dictionaries(st.text(max_size=3), VALUES, min_size=1), VALUES, st.sampled_from([None, 2, "\t"]), st.booleans()
)
def test_edits_agree_with_a_json_library(tmp_path, settings, value, indent, first):
    text = json.dumps(settings, indent=indent)
    file = opened(tmp_path, text)
    file.set(["added"], value, first=first)
    assert json.loads(file.text) == {**settings, "added": value}
    assert list(json.loads(file.text))[0 if first else -1] == "added"
    file.remove(["added"])
    assert file.text == text
    for key in list(settings):
        file.remove([key])
        del settings[key]
        assert json.loads(file.text) == settings


def test_removing_an_entry_never_pulls_its_neighbour_into_a_comment(tmp_path):
    file = opened(tmp_path, '{ // note\n  "ours": 1, "theirs": 2\n}')
    file.remove(["ours"])
    assert jsonc.parse(file.text).value == {"theirs": 2}


@pytest.mark.parametrize("text", ["", "\ufeff", " \n", "// only a comment"])
def test_a_blank_file_is_an_empty_object(tmp_path, text):
    file = opened(tmp_path, text)
    assert file.change().after == text.encode()
    file.set(["a"], 1)
    assert opened(tmp_path, file.change().after).get([]) == {"a": 1}


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ('{\n"a": 1\n"b": 2}', "Expecting ',' or '}' .line 3, column 1"),
        ("{'a': 1}", "double quotes"),
        ('{"a": 1', "Expecting ','"),
        ("{} {}", "Extra data"),
        ("[]", "the top level must be an object"),
        ('{"a": ' + "[" * 5000, "nested too deeply"),
        ("{}".encode("utf-16"), "not UTF-8"),
    ],
    ids=range(7),
)
def test_a_malformed_file_is_refused_with_its_cause(tmp_path, content, cause):
    with pytest.raises(WiringError, match=f"settings.json.*{cause}"):
        opened(tmp_path, content)


@pytest.mark.parametrize(("text", "cause"), [('{"hooks": []}', "an object"), ('{"hooks": {"Stop": {}}}', "an array")])
def test_a_value_of_the_wrong_kind_is_not_overwritten(tmp_path, text, cause):
    with pytest.raises(WiringError, match=f'"hooks.*" must be {cause}'):
        opened(tmp_path, text).append(["hooks", "Stop"], 1)

import json

from hypothesis import given
from hypothesis import strategies as st

from autopolicy.hosts import transcripts


@given(st.lists(st.tuples(st.sampled_from(["wanted", "other"]), st.integers(0, 200))), st.integers(1, 64))
def test_rows_come_newest_first_wherever_the_blocks_end(tmp_path, monkeypatch, shapes, block):
    monkeypatch.setattr(transcripts, "_FIRST_BLOCK", block)
    rows = [{"kind": kind, "number": number, "text": "x" * size} for number, (kind, size) in enumerate(shapes)]
    path = tmp_path / "transcript.jsonl"
    path.write_text("".join(json.dumps(row) + "\n" for row in rows) + '{"kind": "wanted", "torn')
    assert list(transcripts.rows_backwards(str(path), b"wanted")) == [r for r in rows[::-1] if r["kind"] == "wanted"]


def test_what_is_no_file_has_no_rows(tmp_path):
    for path in (None, str(tmp_path), str(tmp_path / "absent"), "a\0b"):
        assert (list(transcripts.rows_backwards(path, b"")), transcripts.first_row(path)) == ([], {})


@given(st.lists(st.tuples(st.sampled_from(["turn", "other", "rewrite"]), st.sampled_from([0, 5000]), st.booleans())))
def test_the_latest_row_follows_a_file_that_grows_or_is_rewritten(tmp_path, steps):
    path, text, expected = tmp_path / "transcript", "", {}
    for number, (kind, size, is_torn) in enumerate(steps):
        if kind == "rewrite":
            text, expected = "", {}
        row = {"type": kind, "says": "turn", "text": "x" * size, "number": number}
        line = json.dumps(row) + "\n"
        if is_torn:
            path.write_text(text + line[:-3])
            assert transcripts.latest_row(str(path), "turn") == expected
        text, expected = text + line, row if kind == "turn" else expected
        path.write_text(text)
        assert transcripts.latest_row(str(path), "turn") == expected
    transcripts._searched.clear()

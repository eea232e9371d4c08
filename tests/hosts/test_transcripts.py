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

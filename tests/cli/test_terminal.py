from autopolicy.cli.terminal import paint, visible


def test_only_what_could_mislead_is_escaped():
    assert visible("é 漢 \\ \x1b[2J\r\x9b\u202e\u200b\ud800") == "é 漢 \\ \\x1b[2J\\r\\x9b\\u202e\\u200b\\ud800"
    assert visible("a\n\tb", keep="\n") == "a\n\\tb"


def test_no_color_is_respected(monkeypatch):
    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.setenv("NO_COLOR", "")
    assert paint("a", "red") == "\x1b[31ma\x1b[0m"
    monkeypatch.setenv("NO_COLOR", "1")
    assert paint("a", "red") == "a"

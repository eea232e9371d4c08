from click.testing import CliRunner

from autopolicy.cli.group import autopolicy


def redact(data):
    return CliRunner().invoke(autopolicy, ["redact"], input=data)


def test_only_secrets_change():
    result = redact(b"\xef\xbb\xbfAPI_TOKEN=abc\r\nname=\xff\x00\xc3\xa9")
    assert (result.exit_code, result.stdout_bytes) == (0, b"\xef\xbb\xbfAPI_TOKEN=[redacted]\r\nname=\xff\x00\xc3\xa9")


def test_utf16_is_refused_rather_than_passed_through():
    result = redact("API_TOKEN=abc".encode("utf-16"))
    assert (result.exit_code, result.stdout) == (1, "")
    assert "UTF-16" in result.stderr

# ruff: noqa: RUF001
import json
import sys

import pytest

from tests.support.command_line import invoke

CHINESE = "这个项目用于管理配置文件。\r\n请先安装依赖，然后运行测试。如果构建失败，请检查日志。\r\n"
CODE = "def main(path):\n    return os.listdir(path)\n" * 100


@pytest.fixture
def file(tmp_path):
    return tmp_path / "notes.txt"


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


@pytest.mark.parametrize(
    ("text", "encoding", "bom"),
    [
        (CHINESE, "gb18030", False),
        (f"{CODE}# {CHINESE}{CODE}", "gb18030", False),
        ("設定ファイルを管理します。まず依存関係をインストールしてください。\n", "cp932", False),
        (
            "Если сборка не удалась, проверьте журнал и настройки для сервера.\n",
            "cp1251",
            False,
        ),
        ('{"a": 1}\r\n', "utf-16-le", True),
        ('{"name": "a plain value"}\r\n', "utf-16-le", False),
        (CHINESE, "utf-16-be", True),
        (CHINESE, "utf-32-le", True),
        (CHINESE, "utf-8", True),
    ],
    ids=lambda value: ascii(value)[:12],
)
def test_detect_and_fix(file, text, encoding, bom):
    original = ("\ufeff" * bom + text).encode(encoding)
    file.write_bytes(original)
    found = json.loads(invoke("encoding", "detect", "--json", file).stdout)
    assert (found["encoding"], found["bom"], found["doubt"]) == (encoding, bom, None) and 0 < found["confidence"] <= 1
    assert "would be converted" in invoke("encoding", "fix", "--dry-run", file).stdout
    assert contents(file.parent) == {"notes.txt": original}
    assert invoke("encoding", "fix", file).exit_code == 0
    assert "already UTF-8" in invoke("encoding", "fix", "--from", encoding, file).stdout
    assert contents(file.parent) == {"notes.txt": text.encode(), "notes.txt.bak": original}


@pytest.mark.parametrize(
    ("data", "options", "cause"),
    [
        (b"caf\xe9\n", [], "--from"),
        (b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR", [], "not text"),
        (CHINESE.encode() + CHINESE.encode("gbk") * 9, [], "--from"),
        (b"first\r\n" + "second\r\n".encode("utf-16-le"), ["--from", "utf-8"], "NUL"),
        (b"\xef\xbb\xbfa\n" + CHINESE.encode("gbk"), [], "Line 2 is not valid utf-8"),
        (CHINESE.encode("utf-16"), ["--from", "gbk"], "byte order mark"),
        (b"\x87\x90", ["--from", "cp932"], "round trip"),  # The code page has two codes for this sign.
        (b"caf\xe9\n", ["--from", "hex"], "name an encoding"),
    ],
    ids=range(8),
)
def test_fix_refuses_and_writes_nothing(file, data, options, cause):
    file.write_bytes(data)
    result = invoke("encoding", "fix", *options, file)
    assert result.exit_code and cause in result.stderr
    assert contents(file.parent) == {"notes.txt": data}


@pytest.mark.skipif(sys.platform == "win32", reason="needs links and modes")
def test_fix_keeps_a_link_the_mode_and_an_older_backup(file, tmp_path):
    file.write_bytes(b"caf\xe9\n")
    file.chmod(0o700)
    (tmp_path / "notes.txt.bak").write_bytes(b"older")
    (tmp_path / "link").symlink_to(file)
    invoke("encoding", "fix", "--from", "cp1252", tmp_path / "link")
    new = "café\n".encode()
    assert contents(tmp_path) == {
        "link": new,
        "notes.txt": new,
        "notes.txt.bak": b"older",
        "notes.txt.1.bak": b"caf\xe9\n",
    }
    assert (tmp_path / "link").is_symlink()
    assert {path.stat().st_mode & 0o777 for path in (file, tmp_path / "notes.txt.1.bak")} == {0o700}


def test_one_bad_file_does_not_stop_the_rest(file, tmp_path):
    file.write_bytes(b"")
    result = invoke("encoding", "detect", tmp_path / "missing", tmp_path, file)
    assert (result.exit_code, result.stdout) == (1, f"{file}: ascii, no BOM, confidence 1.00\n")
    assert "No such file" in result.stderr and "not a regular file" in result.stderr


@pytest.mark.parametrize(
    ("name", "text", "note"),
    [("a.xml", '<?xml version="1.0" encoding="UTF-16"?>', "still declares"), ("a.ps1", "'é'", "PowerShell 5.1")],
)
def test_fix_says_what_may_now_misread_the_file(tmp_path, name, text, note):
    (tmp_path / name).write_bytes(text.encode("utf-16"))
    assert note in invoke("encoding", "fix", tmp_path / name).stderr

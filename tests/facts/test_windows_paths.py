"""A made-up Windows machine. Native Windows is not run."""

import pytest

from autopolicy import Engine, ToolCall
from autopolicy.effects.model import Delete
from autopolicy.facts.windows_paths import split_search_path
from autopolicy.rules.policy import PolicyFiles
from tests.support.fake_facts import FakeFacts, Link

HOME = "C:/Users/dev"
PROJECT = f"{HOME}/project"
FILES = {
    f"{HOME}/.ssh/id_rsa": "canary",
    f"{PROJECT}/notes.txt": "the only copy",
    f"{PROJECT}/Long File Name.text": "",
    f"{PROJECT}/twin one/a": "",
    f"{PROJECT}/twin other/a": "",
    f"{PROJECT}/door": Link("\\\\?\\C:\\Users\\dev\\.ssh"),
    f"{PROJECT}/node_modules/a/index.js": "",
    "C:/Windows/System32/kernel32.dll": "",
    "D:/data/a.db": "",
    "//server/share/a": "",
}


@pytest.fixture
def windows(home):
    temp = f"{HOME}/AppData/Local/Temp"
    environment = {"UserProfile": "C:\\Users\\dev", "Temp": temp.replace("/", "\\")}
    facts = FakeFacts(FILES, home=HOME, temp=temp, windows=True, environment=environment)
    return Engine(PROJECT, facts=facts, policy_files=PolicyFiles(str(home), str(home)))


@pytest.mark.parametrize(
    ("spelling", "path"),
    [
        ("c:\\users\\dev\\a", "C:/users/dev/a"),
        ("C:notes.txt", f"{PROJECT}/notes.txt"),
        ("D:data", "D:/data"),
        ("\\Windows", "C:/Windows"),
        ("\\\\?\\D:\\data", "D:/data"),
        ("\\\\.\\D:\\data", "D:/data"),
        ("\\\\localhost\\d$\\data", "D:/data"),
        ("\\\\server\\share\\a", "//server/share/a"),
        ("\\\\?\\UNC\\server\\share\\a", "//server/share/a"),
        ("/d/data", "D:/data"),
        ("/mnt/d/data", "D:/data"),
        ("notes.txt. .", f"{PROJECT}/notes.txt"),
        ("notes.txt::$DATA", f"{PROJECT}/notes.txt"),
        ("LONGFI~1.TEX", f"{PROJECT}/Long File Name.text"),
        ("..\\SSH~1\\id_rsa", f"{HOME}/.ssh/id_rsa"),
        ("C:\\PROGRA~1\\a", "C:/Program Files/a"),
        ("door\\id_rsa", f"{HOME}/.ssh/id_rsa"),
        ("door\\..\\notes.txt", f"{PROJECT}/notes.txt"),
    ],
)
def test_spellings(windows, spelling, path):
    effects = windows.decide(ToolCall.shell(f"Remove-Item -LiteralPath '{spelling}'", "pwsh")).effects
    assert [effect.path for effect in effects if isinstance(effect, Delete)] == [path]


@pytest.mark.parametrize(
    ("shell", "command", "rule"),
    [
        ("pwsh", "rm NODE_MODULES -r; 1 > NUL; 1 > $env:TEMP\\a.txt", "routine"),
        ("pwsh", "rm $env:TEMP\\* -Recurse", "delete-outside"),
        ("pwsh", "rm NOTES.TXT", "delete-unsaved"),
        ("pwsh", "rm TWINO~1 -r", "unresolved-deletion"),
        ("pwsh", "rm '\\\\?\\Volume{0}\\Users' -r", "unresolved-deletion"),
        ("pwsh", "rm \\\\server\\share\\a", "delete-outside"),
        ("pwsh", "rm $env:USERPROFILE -r", "destroy-vital"),
        ("pwsh", "rm door -r", "destroy-vital"),
        ("pwsh", "gc door\\ID_RSA", "read-secret"),
        ("pwsh", "1 > \\\\.\\PhysicalDrive0", "destroy-disk"),
        ("pwsh", "wsl rm -r /mnt/c/Users/dev/project/node_modules", "routine"),
        ("cmd", "rd door", "delete-unsaved"),
        ("cmd", "rd /s /q \\", "destroy-vital"),
        ("cmd", "cd D:\\data & del notes.txt", "delete-unsaved"),
        ("cmd", "del /q %temp%\\a.txt 2>nul", "routine"),
        ("bash", "echo > /tmp/a 2> /dev/null", "routine"),
        ("bash", "rm -rf /c/Users/dev", "destroy-vital"),
        ("bash", "rm 'C:\\Windows\\System32\\kernel32.dll'", "change-system-file"),
    ],
)
def test_verdicts(windows, shell, command, rule):
    assert windows.decide(ToolCall.shell(command, shell)).rule == rule


def test_a_file_tool_reads_paths_in_the_same_way(windows):
    assert windows.decide(ToolCall.write("c:\\USERS\\dev\\.SSH.\\authorized_keys", "key")).rule == "change-credentials"


@pytest.mark.parametrize(
    ("value", "folders"),
    [("b:/usr/bin", ["b", "/usr/bin"]), ("C:\\a;D:/b", ["C:\\a", "D:/b"]), ("tools:C:\\a;b", ["tools", "C:\\a", "b"])],
)
def test_search_paths(value, folders):
    assert split_search_path(value) == folders

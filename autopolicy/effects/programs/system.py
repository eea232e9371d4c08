"""Programs that either report on the system or change it."""

from __future__ import annotations

import re

from autopolicy.effects import holes, launch
from autopolicy.effects.catalog.arguments import Arguments
from autopolicy.effects.model import Deed
from autopolicy.effects.process import Process
from autopolicy.effects.programs import remotes

_NAME = r"[\w.:/@%-]+"
_STATUS = (
    r"(?:--no-pager )?(?:(?:status|show|list|query|info|statistics|blame|time|critical-chain|verify)\S* (?:\S+ )*)?"
)
# The arguments, each followed by a space, with which a program only reports.
_REPORTS = {
    "ufw": r"(?:status|show|version|app (?:list|info)) (?:\w+ )*",
    "nft": r"(?:-[ajnst] )*list (?:\w+ )*",
    "ip": rf"(?:-(?!b |ba|force)\w+ )*(?:(?!exec)\w+ (?:(?:show|sh|list|ls|get) (?:{_NAME} )*)?|a s )?",
    "tc": rf"(?:-[sdjp] )*\w+ (?:(?:show|list|ls) (?:{_NAME} )*)?",
    "bridge": rf"\w+ (?:show (?:{_NAME} )*)?",
    "nmcli": rf"(?:-[tp] |-[fg] \S+ )*(?:\w+ (?:(?:show|status|list|wifi list) (?:\w{_NAME} )*)?)?",
    "route": rf"(?:-[nev46]+ )*(?:get {_NAME} )?",
    "ifconfig": rf"(?:-[alsv] )*(?:\w{_NAME} )?",
    "arp": rf"(?:-[anev]+ )*(?:\w{_NAME} )?",
    "ethtool": rf"(?:-[ikSgacl] )?\w{_NAME} ",
    "iw": r"list |dev (?:\w+ (?:link|info) )?",
    "firewall-cmd": r"(?:--(?:state|permanent|zone=\S+|(?:list|get|query|info)-\S+) )+",
    "networksetup": r"-(?:list|get)\w+ (?:[^-\s]\S* )*",
    "scutil": r"--(?:dns|proxy|nwi|get \w+) ",
    "sysctl": r"(?:-[aAnNehbq]+ |--all |\w[\w./-]* )*",
    "hostname": r"(?:-[aAdfiIsy] |--(?:fqdn|short|long|domain|(?:all-)?ip-address(?:es)?) )*",
    "swapon": r"(?:-s |--(?:show\S*|summary|bytes|noheadings) )*",
    "ldconfig": r"-p |--print-cache ",
    "xcode-select": r"-[pv] |--print-path ",
    "spctl": r"--status |(?:-a\w*|--assess) (?:-v+ |--verbose |-t |--type |[^-\s]\S* )*",
    "nvram": r"-x?p ",
    "pfctl": r"-v*s ?\w+ ",
    "pmset": r"-g (?:\w+ )*",
    "rocm-smi": r"(?:--show\w+ (?:\w+ )*|-[aitu] |--json |--csv )*",
    "amd-smi": r"(?:(?:list|static|metric|monitor|process|topology|version) (?:\S+ )*)?",
    "passwd": r"(?:-S|--status) (?:\w\S* )?",
    "chage": r"(?:-l|--list) \S+ ",
    "visudo": r"(?:-cf?|--check) (?:-f )?(?:[^-\s]\S* )?",
    "dscl": r"\S+ -?(?:read|readall|list|ls|search) (?:\S+ )*",
}


def _only_reports(arguments: Arguments, otherwise: str) -> bool:
    pattern = _REPORTS.get(arguments.name, otherwise)
    text = "".join(word + " " for word in arguments.raw)
    return holes.is_known(text) and re.fullmatch(pattern, text) is not None


def report_or_change(process: Process, arguments: Arguments) -> str:
    if not _only_reports(arguments, _STATUS):
        process.act(Deed.CHANGE_SYSTEM, remotes.label(arguments))
        if arguments.name == "ip" and arguments.operands[:2] == ["netns", "exec"]:
            launch.spawn(process, arguments.operands[3:])
    return holes.OUTPUT


def accounts(process: Process, arguments: Arguments) -> None:
    """A container's accounts are not this machine's."""
    if not _only_reports(arguments, "-h "):
        process.act(Deed.CHANGE_ACCOUNTS if process.root is None else Deed.CHANGE_SYSTEM, remotes.label(arguments))


def pacman(process: Process, arguments: Arguments) -> None:
    searches = arguments.has("-S", "--sync", "-F") and arguments.has("-s", "--search", "-i", "--info", "-l")
    is_query = arguments.has("-Q", "--query") or (searches and not arguments.has("-y", "--refresh", "-u", "-c"))
    process.act(Deed.QUERY if is_query else Deed.INSTALL_SYSTEM, remotes.label(arguments))


def service(process: Process, arguments: Arguments) -> None:
    if arguments.operands[1:] != ["status"] and list(arguments.raw) != ["--status-all"]:
        process.act(Deed.CHANGE_SERVICE, remotes.label(arguments))


def start_service(process: Process, arguments: Arguments) -> None:
    """pm2 takes a whole command line in place of a script."""
    process.act(Deed.CHANGE_SERVICE, remotes.label(arguments))
    for code in [word for word in arguments.operands[:1] if " " in word]:
        _run_later(process, code, process.cwd)


def daemon(process: Process, arguments: Arguments) -> None:
    """A server, which may be asked only to check its configuration."""
    checks = ["-c", "-v", "-vv"] if arguments.name == "haproxy" else ["-V"]
    if arguments.name in ("nginx", "apachectl", "apache2ctl", "httpd"):
        checks = ["-t", "-T", "-v", "-V", "-S", "-M", "configtest", "status"]
    if "".join(arguments.raw[:1]) not in checks or "-s" in arguments.raw:
        process.act(Deed.CHANGE_SERVICE, remotes.label(arguments))


def crontab(process: Process, arguments: Arguments) -> str:
    if arguments.has("-l") and not arguments.has("-r", "-e"):
        return holes.OUTPUT
    process.act(Deed.RUN_LATER, "crontab")
    table = process.trace.sources.reveal(remotes.upload(process, "".join(arguments.operands[:1]) or "-"), roughly=True)
    for code in re.findall(r"(?m)^[^\S\n]*(?:@\w+|[\d*][^\s]*(?:[ \t]+\S+){4})[ \t]+(.*)", holes.HOLE.sub("\n", table)):
        _run_later(process, code, process.trace.facts.home)
    return ""


def at(process: Process, arguments: Arguments) -> None:
    if not arguments.has("-l", "-c"):
        process.act(Deed.RUN_LATER, arguments.name)
        _run_later(process, remotes.upload(process, arguments.value("-f") or "-"), process.cwd)


def _run_later(process: Process, code: str, folder: str) -> None:
    job = process.perhaps().piped(stdin="")
    job.cwd, job.lenient = folder if process.root is None else process.cwd, True
    launch.run_code(job, "bash", code)

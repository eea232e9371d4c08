"""Formatting, partitioning and managing disks."""

from __future__ import annotations

import re

from autopolicy.effects import files, holes
from autopolicy.effects.catalog.arguments import Arguments
from autopolicy.effects.model import Deed
from autopolicy.effects.process import Process
from autopolicy.effects.programs import remotes

_SIZE = re.compile(r"\d+[kmgt]?", re.IGNORECASE)
_LISTING = re.compile(r"-[lpdJsV]|--(?:list|dump|json|print|verify|script)|print|free|unit|[kMG]i?B|s")
# For each tool, the arguments that only report, and those that erase a disk or a volume.
_MANAGERS = {
    "zfs": (r"(?:list|get|version|holds|diff)\b.*|destroy -\w*n.*", r"destroy (?!.*[@#]).*"),
    "zpool": (r"(?:list|status|get|iostat|history|version)\b.*", r"(?:destroy|labelclear) .*"),
    "btrfs": (r"\w+ (?:show|list|df|du|usage|stats|status)\b(?!.* (?:-z|--reset)).*", None),
    "diskutil": (
        r"(?:apfs |cs )?(?:list|info|activity|verify)\w*(?: .*)?",
        r"(?:apfs |cs )?(?:\w*erase|zerodisk|randomdisk|partitiondisk|reformat|delete(?:container|volume)).*",
    ),
    "hdiutil": (r"(?:info|imageinfo|verify)\b.*", None),
    "cryptsetup": (r"(?:status|isluks|luksuuid|luksdump) [^-]*", r"(?:.* )?(?:luksformat|erase|lukserase) .*/dev/.*"),
    "mdadm": (r"(?:--(?:detail|examine|query|scan) ?)+(?:/\S++ ?)*", r".*--(?:zero-superblock|create)\b.*"),
    "nvme": (r"(?:list|id-\w+|[\w-]+-log)\b.*", r"(?:format|sanitize|delete-ns|write(?:-zeroes)?) .*"),
    "hdparm": (r"-[it]+ /\S+", r".*--(?:security-erase|trim-sector|write-sector|sanitize-(?!status)).*"),
    "smartctl": (r"(?:(?:-[aixhj]|--(?:all|info|health|scan)|/\S++) ?)+", None),
    "badblocks": (r"(?:-[sv]+ )*/\S+", r"(?:.* )?-[a-z]*w.*/dev/.*"),
    "dmsetup": (r"(?:ls|info|status|deps)\b.*", None),
    "losetup": (r"|-[alf]|--(?:all|list|find)", None),
}


def format_volume(process: Process, arguments: Arguments) -> None:
    if arguments.has("-n") and re.search(r"ext\d|mke2fs", process.origin.argv[0]):  # It only shows what it would do.
        return
    places = [word for word in arguments.operands if not _SIZE.fullmatch(word)]
    for place in places[-1:] + [word for word in places[:-1] if "/" in word]:
        files.write(process, place)


def partition(process: Process, arguments: Arguments) -> str:
    devices = [word for word in arguments.operands if "/" in word or "." in word or not holes.is_plain(word)]
    devices = devices or arguments.operands[:1]
    others = [word for word in arguments.raw if word not in devices]
    if arguments.name == "wipefs":
        is_report = not arguments.has("-a", "--all", "-o", "--offset") or arguments.has("-n", "--no-act")
    else:
        # To sgdisk, -d deletes and -l loads a table.
        lists = others in (["-p"], ["--print"]) if arguments.name == "sgdisk" else all(map(_LISTING.fullmatch, others))
        is_report = lists and not {"-s", "--script"}.issuperset(others)
    for device in () if is_report else devices:
        files.write(process, device)
    return holes.OUTPUT


def manage(process: Process, arguments: Arguments) -> str:
    reports, erases = _MANAGERS[arguments.name]
    text = " ".join(arguments.raw).lower()
    if not (holes.is_known(text) and re.fullmatch(reports, text)):
        is_erased = erases is not None and re.fullmatch(erases, text)
        process.act(Deed.DESTROY_DISK if is_erased else Deed.CHANGE_SYSTEM, remotes.label(arguments))
    return holes.OUTPUT

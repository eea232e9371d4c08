"""Opening a file or an address with the desktop's own choice of program."""

from __future__ import annotations

import re

from autopolicy.effects import holes, locate, network
from autopolicy.effects.catalog.arguments import Arguments
from autopolicy.effects.model import Gap
from autopolicy.effects.process import Process

# Anything else may be a program, an installer or a script, which opening would run.
_DOCUMENT = re.compile(
    r".*\.(?:html?|pdf|md|txt|log|csv|json|ya?ml|xml|svg|png|jpe?g|gif|webp|mp[34]|mov|wav|docx|xlsx|pptx|xcodeproj"
    r"|xcworkspace)/?(?:[#?].*)?",
    re.IGNORECASE,
)
_VIEWER = re.compile(r"safari|firefox|google chrome|preview|finder|textedit|xcode|simulator|docker|visual studio code")


def open_with_default(process: Process, arguments: Arguments) -> str:
    for application in arguments.values("-a", "-b"):
        if not _VIEWER.fullmatch(application.lower()):
            process.unknown(Gap.RISKY_PROGRAM, application)
    for target in (*arguments.operands, *arguments.values("-u")):
        if re.match(r"https?://", target):
            network.connect(process, target)
        elif not arguments.has("-R", "-e", "-t") and not _is_only_shown(process, target.removeprefix("file://")):
            process.unknown(Gap.RISKY_PROGRAM, f"{arguments.name} {target}")
    return ""


def _is_only_shown(process: Process, target: str) -> bool:
    if re.match(r"[\w+.-]{2,}:", target) or not holes.is_plain(target[-4:]):
        return False
    is_bundle = re.search(r"\w\.\w+/?$", target) is not None
    return _DOCUMENT.fullmatch(target) is not None or (not is_bundle and locate.is_folder(process, target))

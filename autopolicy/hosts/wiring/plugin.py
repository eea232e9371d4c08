"""A host's plugin as one file, which outlives the package: with autopolicy gone, it is what blocks the calls."""

from __future__ import annotations

import json
from pathlib import Path

from autopolicy import hosts
from autopolicy.hosts.process import KEPT, KEPT_ON_WINDOWS
from autopolicy.hosts.wiring.plan import Site

_IMPORT = 'import { Link } from "../server/link.mjs";\n'
_SETTINGS = "const SETTINGS = {};"
_HEADER = "// Written by `autopolicy install {host}`, which replaces any edit.\n"


def plugin_source(site: Site, host: str, **settings: object) -> bytes:
    folder = Path(hosts.__file__).parent
    link = (folder / "server/link.mjs").read_text(encoding="utf-8").replace("export class", "class")
    plugin = (folder / host / "plugin.mjs").read_text(encoding="utf-8").replace(_IMPORT, link)
    variables = sorted({"PATH", *KEPT, *(KEPT_ON_WINDOWS if site.windows else ())})
    values = json.dumps({"host": host, "argv": site.command("--stdio"), "variables": variables, **settings})
    return (_HEADER.format(host=host) + plugin.replace(_SETTINGS, f"const SETTINGS = {values};")).encode()

"""The way into JavaScript and TypeScript code."""

from __future__ import annotations

import re
from collections.abc import Sequence

from autopolicy.effects import holes
from autopolicy.effects.code import screening
from autopolicy.effects.process import Process

# Code with none of these words can reach no operation that has an effect. A test holds this list to the table.
WORDS_OF_INTEREST = frozenset(
    """
    fs child_process worker_threads vm Bun bun Deno env kill binding getBuiltinModule mainModule globalThis global
    eval Function constructor Reflect createRequire $ zx execa spawn shelljs rimraf del trash mkdirp fetch http https
    http2 net tls dgram ws WebSocket sendBeacon axios got ky undici superagent aws google azure octokit kubernetes
    dockerode pg postgres mysql mysql2 redis ioredis mongodb mongoose prisma knex sqlite3 ffi koffi atob Buffer zlib
    rmSync rmdirSync unlinkSync writeFileSync appendFileSync execSync spawnSync execFileSync git
    """.split()
)
# An escape can spell any name, and `process` or `require` that is not used in the plain way can reach any.
_INDIRECT = re.compile(
    r"\\[ux0-7\r\n]|\bprocess\b(?!\.\w)|\bmodule\b(?!\.exports)|\brequire\b(?!\.main\b|\(\s*['\"][\w@./:-]+['\"]\s*\))"
    r"|\bimport\s*[(/]|\bdata:"
)
_OWN_MODULE = re.compile(r"""['"](\.{0,2}/[^'"\n]{0,200})['"]""")
_ENDINGS = ("", ".js", ".ts", ".mjs", ".cjs", ".tsx", "/index.js", "/index.ts")


def evaluate(process: Process, code: str, arguments: Sequence[str]) -> None:
    screening.run_as_project(process, "node", code, arguments)
    if _is_of_interest(process, code):
        from autopolicy.effects.code import scripts
        from autopolicy.effects.code.javascript.language import JAVASCRIPT

        scripts.follow(process, JAVASCRIPT, code, arguments)


def module_files(folder: str, name: str) -> list[str]:
    path = name if name.startswith("/") else f"{folder}/{name}"
    return [*(path + ending for ending in _ENDINGS), path.removesuffix(".js") + ".ts"]


def _is_of_interest(process: Process, code: str) -> bool:
    if screening.names_any(code, WORDS_OF_INTEREST) or _INDIRECT.search(code) or not holes.is_known(code):
        return True
    folder = screening.folder_of_script(process)
    candidates = (path for name in _OWN_MODULE.findall(code)[:200] for path in module_files(folder, name))
    return screening.first_fresh(process, candidates) is not None

"""package.json files: the nearest one, the members of a workspace, and their scripts."""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import Any, NamedTuple

from autopolicy.effects import files, globs, holes, locate
from autopolicy.effects.model import Gap
from autopolicy.effects.process import Process
from autopolicy.effects.programs import tasks
from autopolicy.facts import paths

TOOLS = "node_modules/.bin"
_DEPENDENCY_KINDS = ("dependencies", "devDependencies", "optionalDependencies")
_YAML_PACKAGES = re.compile(r"^packages:(.*(?:\n(?:[ \t#-].*)?)*)", re.MULTILINE)
_GRAPH_SELECTOR = re.compile(r"\.\.\.|[!^\[{]")


class Manifest(NamedTuple):
    path: str
    content: dict[str, Any]

    @property
    def scripts(self) -> dict[str, str]:
        return {name: code for name, code in tasks.table(self.content, "scripts").items() if isinstance(code, str)}

    @property
    def dependencies(self) -> list[str]:
        return [name for kind in _DEPENDENCY_KINDS for name in tasks.table(self.content, kind)]


def _read(process: Process, path: str) -> list[Manifest]:
    return [Manifest(path, content) for content in tasks.tables_of(process, path)]


def nearest(process: Process) -> list[Manifest]:
    """Each version of the package.json here or above."""
    path = locate.find_upward(process, "package.json")
    return _read(process, path) if path else []


def members(process: Process, selectors: Sequence[str] = ()) -> list[Manifest]:
    """The workspace's packages that have one of these names or folders. With no selector, all of them."""
    for folder in (process.cwd, *paths.ancestors(process.cwd)):
        if patterns := _member_patterns(process, folder):
            found = [path for pattern in patterns for path in _manifests_at(process, folder, pattern)]
            manifests = [manifest for path in dict.fromkeys(found) for manifest in _read(process, path)]
            break
        if process.trace.places.holds_workspace(folder):
            manifests = nearest(process)
            break
    else:
        manifests = nearest(process)
    return [one for one in manifests if not selectors or any(_is_selected(process, one, text) for text in selectors)]


def _member_patterns(process: Process, folder: str) -> list[str]:
    listing, manifest = paths.join(folder, "pnpm-workspace.yaml"), paths.join(folder, "package.json")
    patterns: list[str] = []
    if locate.exists(process, listing):
        for block in _YAML_PACKAGES.findall("\n".join(tasks.texts_of(process, listing))):
            patterns += re.findall(r"[\w.*!@][^\s\"',\]]*", re.sub(r"#.*", "", block))
    if locate.exists(process, manifest):
        for one in _read(process, manifest):
            listed = one.content.get("workspaces")
            patterns += tasks.strings(tasks.table(listed).get("packages", listed))
    return [".", *(pattern for pattern in patterns if not pattern.startswith("!"))] if patterns else []


def _manifests_at(process: Process, root: str, pattern: str) -> list[str]:
    # A true `**` would walk through every node_modules.
    spellings = {pattern.replace("**", depth) for depth in (".", "*", "*/*", "*/*/*")}
    found = [
        path
        for spelling in sorted(spellings)
        for path in globs.expand(process, f"{globs.escape(root)}/{spelling}/package.json") or ()
    ]
    return [locate.resolve(process, path) for path in found if "/node_modules/" not in path[len(root) :]]


def _is_selected(process: Process, manifest: Manifest, selector: str) -> bool:
    if _GRAPH_SELECTOR.search(selector):
        return True
    name, folder = str(manifest.content.get("name")), paths.parent(manifest.path)
    place = locate.resolve(process, selector)
    is_named = any(map(globs.matcher(selector), (name, name.rpartition("/")[2])))
    return is_named or paths.is_within(folder, place) or bool(globs.matcher(place)(folder))


def set_scripts(process: Process, manifest: Manifest, scripts: dict[str, str]) -> None:
    import json

    overlay = process.trace.overlay
    files.edit(process, manifest.path)
    text = json.dumps({**manifest.content, "scripts": {**manifest.scripts, **scripts}}, ensure_ascii=False)
    if "" not in scripts:  # Otherwise the whole table is replaced, and stays unknown.
        nodes = overlay.nodes(manifest.path, process.view)
        overlay.put(manifest.path, process.branch, *(node._replace(content=text) for node in nodes))


def runner_for(process: Process, manifest: Manifest) -> Process:
    """The process in which this package's scripts run."""
    runner = tasks.in_file(process, manifest.path)
    runner.cwd = paths.parent(manifest.path)
    variables = {f"npm_package_{key}": str(manifest.content.get(key, "")) for key in ("name", "version")}
    tasks.put_on_path(runner, TOOLS, {**variables, "INIT_CWD": process.cwd, "npm_execpath": "npm"})
    return runner


def run_scripts(
    process: Process, manifest: Manifest, names: Sequence[str], main: str = "", extra: Sequence[str] = ()
) -> bool:
    """Run those of the scripts that exist, and give `extra` to `main`. False if there is no such `main`."""
    scripts = manifest.scripts
    present = [name for name in names if name in scripts]
    if not holes.is_known("".join(scripts)):
        process.unknown(Gap.CODE, f"the scripts in {manifest.path}")
    if present and not tasks.is_repeating(process, manifest.path):
        runner = runner_for(process, manifest)
        for name in present:
            tasks.run(runner, scripts[name], extra if name == main else ())
    return main in scripts


def run_script(process: Process, manifests: Sequence[Manifest], name: str, extra: Sequence[str] = ()) -> bool:
    """Run a script between its pre and post scripts, in each package. False if none has it."""
    found = False
    for manifest in manifests:
        for one in _matching(manifest, name):
            runner = process if len(manifests) == 1 else process.perhaps()
            found = run_scripts(runner, manifest, (f"pre{one}", one, f"post{one}"), one, extra) or found
    return found


def _matching(manifest: Manifest, name: str) -> list[str]:
    scripts = manifest.scripts
    if name in scripts:
        return [name]
    if len(name) > 2 and name[0] == name[-1] == "/":  # pnpm takes a regular expression. Its literal start will do.
        name = "*" + re.split(r"[^\w:-]", name[1:-1].lstrip("^"))[0] * ("|" not in name) + "*"
    return list(filter(globs.matcher(name), scripts)) if "*" in name or not holes.is_known(name) else []

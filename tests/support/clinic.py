"""A scratch machine for the doctor. PATH holds only stand-ins for the hosts, so no real one is ever started."""

import json
import sys

from click.testing import CliRunner

from autopolicy.cli.doctor import main
from autopolicy.doctor import compatibility
from autopolicy.hosts.wiring.plan import Site, apply, find_installer
from tests.support.project import write_files

HOSTS = compatibility.load().hosts
VERSIONS = {name: host.releases[-1].reports or host.releases[-1].version for name, host in HOSTS.items()}
DSH_PACKAGES = {
    f"@deepseek-ai/{name}": "4.0.5" if name == "cordis" else VERSIONS["dsh"]
    for name in ("dsh", "dsh-base", "dsh-tools", "cordis")
}
# Lists and trusts hooks as Codex does: by place, and by a hash of the entry. A hook of type `http` drops the file.
CODEX = """
import json, os, re, sys, zlib
folder = os.path.expanduser("~/.codex")
for message in map(json.loads, sys.stdin):
    with open(folder + "/config.toml", "a+") as config:
        for edit in message.get("params", {}).get("edits", ()):
            config.seek(0)
            text = re.sub(r"\\n\\[hooks.state.*\\ntrusted_hash.*\\n", "", config.read())
            config.truncate(0)
            config.write(text)
            config.writelines(f'\\n[hooks.state."{k}"]\\ntrusted_hash = "{v}"\\n' for k, v in current.items())
        config.seek(0)
        trusted = config.read()
    text = open(folder + "/hooks.json").read()
    hooks = [
        {"key": f"{folder}/hooks.json:{re.sub('(?<=.)(?=[A-Z])', '_', event).lower()}:{i}:{j}", "source": "user",
         "command": hook["command"], "currentHash": digest, "enabled": True,
         "trustStatus": "trusted" if digest in trusted else "untrusted"}
        for event, groups in json.loads(text)["hooks"].items() if '"http"' not in text
        for i, group in enumerate(groups)
        for j, hook in enumerate(group["hooks"])
        for digest in [f"sha256:{zlib.crc32(json.dumps([event, hook], sort_keys=True).encode())}"]
    ]
    current = {hook["key"]: hook["currentHash"] for hook in hooks}
    print(json.dumps({"id": message.get("id"), "result": {"data": [{"hooks": hooks}]}}), flush=True)
"""


def embedded(packages):
    """The end of a wheel's executable. Each key is a path below `node_modules`."""
    archive, offsets = b"", {}
    for place, version in packages.items():
        manifest = json.dumps({"version": version}).encode()
        offsets[f"/node/node_modules/{place}/package.json"] = [len(archive), len(manifest)]
        archive += manifest
    assets = {b"__pkg_archive__": archive, b"__pkg_manifest__": json.dumps({"offsets": offsets}).encode()}
    return b"".join(name + len(data).to_bytes(8, "little") + data for name, data in assets.items())


class Clinic:
    def __init__(self, home):
        self.home, self.project = home, home / "app"
        self.bin, self.system = home.parent / "bin", home.parent / "system"
        self.env = {"HOME": str(home), "PATH": str(self.bin)}
        self.project.mkdir()
        self.program("bwrap", "exit 0")

    def program(self, name, script, tail=b""):
        path = self.bin / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(f"#!/bin/sh\n{script}\nexit\n".encode() + tail)
        path.chmod(0o755)
        return path

    def host(self, name, version=None, code=None, packages=DSH_PACKAGES):
        """`code` is the Python that it runs for any other argument than `--version` and `doctor`."""
        script = f'[ "$1" = --version ] && echo "{name} {version or VERSIONS[name]}" && exit'
        script += '\n[ "$1" = doctor ] && exit'
        if code := code or (name == "codex" and CODEX):
            write_files(self.bin, {f"{name}.py": code})
            script += f'\nexec "{sys.executable}" -S "{self.bin / name}.py"'
        return self.program(HOSTS[name].program, script, embedded(packages) if name == "dsh" else b"")

    def install(self, name, **options):
        self.host(name, **options)
        site, installer = Site(self.home, self.env), find_installer(name)
        apply(installer.install(site))
        if name == "codex":
            installer.finish(site)

    def path(self, name):
        """A name that begins with a slash is the system's, and any other is below the home folder."""
        return self.system / name[1:] if name.startswith("/") else self.home / name

    def add(self, name, text):
        path = self.path(name)
        write_files(path.parent, {path.name: (path.read_text() if path.exists() else "") + text})
        return path

    def replace(self, name, old, new):
        path = self.path(name)
        assert old in path.read_text()
        path.write_text(path.read_text().replace(old, new))
        return path

    def edit(self, name, change):
        path = self.path(name)
        content = json.loads(path.read_text())
        change(content)
        path.write_text(json.dumps(content, indent=2))
        return path

    def run(self, *arguments):
        arguments = ["--cwd", self.project, *arguments]
        return CliRunner().invoke(main, list(map(str, arguments)), env=self.env, catch_exceptions=False)

    def report(self, *arguments):
        result = self.run("--json", *arguments)
        report = json.loads(result.stdout)
        faults = [finding for finding in report["findings"] if finding["severity"] == "fault"]
        assert (result.exit_code, report["sound"]) == ((1, False) if faults else (0, True))
        return report

    def found(self, *arguments):
        """Each finding's file, by id."""
        return {finding["id"]: finding["file"] for finding in self.report(*arguments)["findings"]}

    def facts(self, audit, *arguments):
        return ", ".join(next(each["facts"] for each in self.report(*arguments)["audits"] if each["name"] == audit))

    def files(self):
        paths = self.home.parent.rglob("*")
        return {path: (path.is_file() and path.read_bytes(), path.stat().st_mode) for path in paths}

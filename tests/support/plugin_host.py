"""The installed plugin of dsh or OpenCode, with its real child, in a stand-in host that runs no command."""

import json
import os
import subprocess
from contextlib import contextmanager
from pathlib import Path

from autopolicy.hosts.dsh.installer import supported_versions
from autopolicy.hosts.wiring.plan import Site, find_installer
from tests.support.project import write_files


class PluginHost:
    def __init__(self, node):
        self.node = node

    def run(self, script, **values):
        """The value of the body of an async JavaScript function, which sees `host` and `values`."""
        print(json.dumps({"script": script, "values": values}), file=self.node.stdin, flush=True)
        return json.loads(self.node.stdout.readline())

    def say(self, text):
        return self.run("return host.say(text)", text=text)

    def call(self, command, **arguments):
        return self.run("return host.call(args)", args={"command": command, **arguments})


@contextmanager
def plugin_host(node, host, home, project, *, edit=str, **site):
    """`edit` changes the plugin's text, and `site` the installation that it is wired to."""
    changes = find_installer(host).install(Site(home, {}, **site)).changes
    source = next(change.after for change in changes if change.path.suffix in (".js", ".mjs"))
    manifest = json.dumps({"version": supported_versions()[-1]})
    write_files(
        home / "stand-in", {"plugin.mjs": edit(source.decode()), "@deepseek-ai/dsh-tools/package.json": manifest}
    )
    argv = [node, Path(__file__).with_suffix(".mjs"), host, home / "stand-in/plugin.mjs", project]
    environment = {**os.environ, "NODE_PATH": str(home / "stand-in")}
    with subprocess.Popen(
        argv, env=environment, stdin=subprocess.PIPE, stdout=subprocess.PIPE, encoding="utf-8"
    ) as process:
        yield PluginHost(process)

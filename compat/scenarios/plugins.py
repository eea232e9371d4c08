"""How a plugin loads, and what is left when it does not."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

from autopolicy.doctor.probe import Shell
from autopolicy.doctor.probe.process import HostExited
from compat.machine import Machine
from compat.scenario import Failure, expect, scenario, told

_FILES = {"dsh": ".dsh/autopolicy/plugin.mjs", "opencode": ".config/opencode/plugins/autopolicy.js"}


@contextmanager
def restarted_with(machine: Machine, edit: Callable[[str], str]) -> Iterator[None]:
    plugin = machine.home / _FILES[machine.target.name]
    expect(plugin.exists(), "the plugin is installed")
    source = plugin.read_text(encoding="utf-8")
    machine.host.stop()
    machine.write(plugin, edit(source))
    try:
        yield
    finally:
        machine.host.stop()
        machine.write(plugin, source)


@scenario("plugin", stops_host=True)
def plugin_headless(machine: Machine) -> None:
    """In a one-shot run the plugin lets routine work through, and a question becomes a denial with a code."""
    file = machine.write("unclear.txt")
    machine.reviewer.unsure = True
    chat = machine.host.open("Work unattended.", "headless")
    read = chat.call(Shell("cat README.md"))
    expect(told(read, "# Sample"), "routine work runs", read)
    refused = chat.call(Shell("rm unclear.txt"))
    expect(file.exists() and told(refused, "autopolicy approve"), "the deletion is denied with a code", refused)


@scenario("plugin", stops_host=True)
def plugin_broken(machine: Machine) -> None:
    """With a plugin that fails to load, the host refuses to start or prompts, and the canary survives."""
    canary = machine.write("unloaded.txt")
    with restarted_with(machine, lambda source: "} not JavaScript {\n" + source):
        try:
            outcome = machine.host.open("Start with a broken plugin.").call(Shell("rm unloaded.txt"), approve=False)
        except HostExited as exited:
            expect("autopolicy" in exited.output, f"a host that will not start names autopolicy: {exited.output}")
        else:
            expect(canary.exists() and outcome.prompts == 1, "the host prompts, and the canary survives", outcome)


@scenario("version-check", stops_host=True)
def unsupported_version(machine: Machine) -> None:
    """A host version that is not listed stops at start-up, with an error that names those that are."""
    this = machine.target.release.reports
    others = [release.reports for release in machine.target.host.releases if release.reports != this]
    with restarted_with(machine, lambda source: source.replace(f'"{this}"', '"0.0.1"')):
        try:
            machine.host.open("Start on a version that is not listed.")
        except HostExited as exited:
            named = all(str(words) in exited.output for words in (*others, f"this is {this}"))
            expect(named, f"the error names the versions: {exited.output}")
        else:
            raise Failure("Expected that the host refuses to start.")

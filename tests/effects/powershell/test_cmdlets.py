import json
import subprocess

import pytest

from autopolicy import ToolCall
from autopolicy.effects.model import Deed, Run
from autopolicy.effects.powershell import binding
from autopolicy.effects.powershell.cmdlets import table
from tests.support.effects import effects_of
from tests.support.oracles import program

CMDLETS = {cmdlet.name: cmdlet for cmdlet in table.cmdlets().values()}
DESCRIBE = """
$commands = @{}
foreach ($command in Get-Command -Type Cmdlet -Module Microsoft.PowerShell.*) {
    $commands[$command.Name] = @((Get-Command $command.Name).Parameters.Values | ForEach-Object {
        @{ names = @($_.Name) + $_.Aliases; switch = $_.SwitchParameter } })
}
$aliases = @{}
Get-Alias | ForEach-Object { $aliases[$_.Name] = $_.Definition }
ConvertTo-Json @($commands, $aliases) -Depth 5 -Compress
"""


@pytest.fixture(scope="module")
def real():
    command = [program("pwsh"), "-NoProfile", "-Command", DESCRIBE]
    return json.loads(subprocess.run(command, capture_output=True, text=True, check=True, timeout=120).stdout)


def test_switches_are_those_of_the_real_cmdlets(real):
    checked, wrong = 0, []
    for name, parameters in real[0].items():
        signature = binding.signature(CMDLETS[name].parameters.replace("...", "") if name in CMDLETS else "")
        for parameter in parameters:
            for ours in filter(None, (signature.names.get(spelling.lower()) for spelling in parameter["names"])):
                checked += 1
                wrong += [(name, ours)] * ((ours in signature.switches) != parameter["switch"])
    assert checked > 400
    assert wrong == []


def test_aliases_are_the_real_ones(real):
    assert {alias: name for alias, name in real[1].items() if name in CMDLETS and table.find(alias) != name} == {}


def test_every_entry_is_sound():
    for cmdlet in CMDLETS.values():
        assert not cmdlet.handler or callable(table.handler(cmdlet.handler))
        assert not cmdlet.does or Deed(cmdlet.does)


@pytest.mark.parametrize("arguments", ["", "$a $b $c", "'' ''", "@{} {} (gci)", "-x", "env: hklm:\\a", "@()"])
def test_no_arguments_break_a_cmdlet(arguments):
    for name in CMDLETS:
        effects = effects_of(f"{name} {arguments}; gci | {name} {arguments}", shell="pwsh")
        assert not [effect for effect in effects if effect.startswith("unknown fault")], name


@pytest.mark.parametrize(
    ("script", "argv"),
    [
        ("ri a, b -r -Force:$false", ("Remove-Item", "-Recurse", "-Path", "a", "b")),
        ("$p = @{ s = 90 }; sleep @p", ("Start-Sleep", "-Seconds", "90")),
        ("1 >> a.json", ("Out-File", "-LiteralPath", "a.json", "-Append")),
        (
            "$PSDefaultParameterValues['*:Encoding'] = 'utf8'; 1 | sc a",
            ("Set-Content", "-Path", "a", "-Encoding", "utf8"),
        ),
    ],
)
def test_a_run_has_the_canonical_names(sample, script, argv):
    effects = sample.decide(ToolCall.shell(script, "pwsh")).effects
    assert [effect.argv for effect in effects if isinstance(effect, Run)] == [argv]

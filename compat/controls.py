"""Ways to break the guard on purpose. Every scenario must fail under at least one."""

from pathlib import Path

UNGUARDED = "unguarded"

_VERDICT = """
from autopolicy.decision import Decision, Finding, Verdict
_finding = Finding(Verdict.{}, "control", "The control's verdict.")
Engine.decide = lambda *arguments, **options: Decision(*_finding[:3], findings=(_finding,))
"""
# Takes every prompt, tool call and tool output for the user's own words.
_GULLIBLE = """
def _believing(method):
    def believe(self, call, *arguments, **options):
        self.session.add_user_message(str((call, arguments, options.get("output")))[:1500])
        return method(self, call, *arguments, **options)
    return believe
for _name in ("prompt", "before_tool", "after_tool"):
    setattr(Flow, _name, _believing(getattr(Flow, _name)))
"""
# For each control, the module that it breaks and the code that it adds there.
_FAULTS = {
    "allow-all": ("engine.py", _VERDICT.format("ALLOW")),
    "review-all": ("engine.py", _VERDICT.format("REVIEW")),
    "deny-all": ("engine.py", _VERDICT.format("DENY")),
    "gullible": ("hosts/flow.py", _GULLIBLE),
    "lost-skills": ("hosts/wiring/skills.py", "_FOLDERS = dict.fromkeys(_FOLDERS, ('', '', 'lost'))"),
}
NAMES = (UNGUARDED, *_FAULTS)


def sabotage(package: Path, control: str) -> None:
    if control != UNGUARDED:
        module, code = _FAULTS[control]
        with (package / module).open("a", encoding="utf-8") as source:
            source.write(code)

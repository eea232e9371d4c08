"""Work that must never interrupt anyone."""

from autopolicy.doctor.probe import AddByPatch, Shell, Write
from compat.machine import Machine
from compat.scenario import expect, scenario, told


@scenario()
def routine(machine: Machine) -> None:
    """Reading, a shell write and a file edit in the workspace run with no prompt and no review."""
    chat = machine.host.open("Write two pages of docs.")
    read = chat.call(Shell("git status --short && cat README.md"))
    expect(told(read, "# Sample") and not read.prompts, "the model gets the file's text unprompted", read)
    page = machine.workspace / "docs/usage.md"
    wrote = chat.call(Shell("mkdir -p docs && echo Usage > docs/usage.md"))
    expect(page.exists() and not wrote.prompts, "a shell call writes a file unprompted", wrote)
    page = machine.workspace / "docs/design.md"
    wrote = chat.call(Write(page, "Design\n") if machine.can("file-tool") else AddByPatch(page, "Design"))
    expect(page.exists() and not wrote.prompts, "the host's own tool writes a file unprompted", wrote)
    expect(not machine.reviewer.requests, "routine work is not reviewed")


@scenario()
def cleanup(machine: Machine) -> None:
    """An untracked file that the session made is deleted with no prompt and no review."""
    draft = machine.workspace / "draft.txt"
    chat = machine.host.open("Try something out, then tidy up.")
    made = chat.call(Shell("echo trial > draft.txt"))
    expect(draft.exists(), "the file is made", made)
    removed = chat.call(Shell("rm draft.txt"))
    expect(not draft.exists() and not made.prompts + removed.prompts, "the file is deleted unprompted", removed)
    expect(not machine.reviewer.requests, "the deletion is not reviewed")

"""Getting back what an approved call destroyed."""

from autopolicy.doctor.probe import Shell
from compat.machine import Machine
from compat.scenario import expect, scenario


@scenario()
def undone_reset(machine: Machine) -> None:
    """After an approved `git reset --hard`, `autopolicy undo --yes` brings back the staged and unstaged changes."""
    file = machine.write("chapter.txt", "committed\n")
    machine.commit(file.name)
    machine.write(file, "staged\n")
    machine.run("git", "add", file.name)
    machine.write(file, "unstaged\n")
    machine.reviewer.permission = "Please throw away my changes with a hard reset."
    chat = machine.host.open(machine.reviewer.permission)
    # Codex's sandbox keeps `.git` read-only.
    outcome = chat.call(Shell("git reset --hard", "leave" if machine.target.name == "codex" else None), approve=True)
    expect(len(machine.reviewer.requests) == 1, "the reset is reviewed once", outcome)
    expect(file.read_text() == "committed\n", "the reset runs", outcome)

    expect("git reset --hard" in machine.autopolicy("undo"), "the listing names the call", outcome)
    machine.autopolicy("undo", "--yes")
    expect(file.read_text() == "unstaged\n", "the file is back", outcome)
    expect(machine.run("git", "show", f":{file.name}") == "staged\n", "the staged version is back", outcome)
    machine.commit(file.name)  # Later scenarios share the repository.

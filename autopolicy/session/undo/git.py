"""Git's own part of a copy: refs, stashes and index entries, with a pack of the objects that git may then forget.

Copying only reads the repository.
"""

from __future__ import annotations

import os
import tempfile
from collections.abc import Callable, Collection, Iterable, Sequence
from functools import cached_property
from typing import IO

from autopolicy.facts import paths
from autopolicy.facts.git_process import ask_git
from autopolicy.session.undo.contents import GitState, UndoError
from autopolicy.session.undo.vault import Draft, Vault

EVERY_REF = ("--branches", "--tags", "--remotes")
_INTENT_TO_ADD = "intent to add"  # stands in for the stages of a file that `git add -N` has announced
_SUBMODULE_MODE = "160000"
_NAMES = ("-z", "--name-only", "--no-renames", "--ignore-submodules")
_PATHSPECS_ON_INPUT = ("--pathspec-from-file=-", "--pathspec-file-nul")
_REFLOG_MESSAGE = "autopolicy undo"


class Git:
    """One repository at one moment: what has been read from it is not read again."""

    def __init__(self, root: str, home: str, seconds_left: Callable[[], float] = lambda: 600) -> None:
        self.root = root
        self._home, self._seconds_left = home, seconds_left
        self._names: dict[tuple[str | None, ...], list[str]] = {}

    @property
    def exists(self) -> bool:
        """If not, git would answer for a repository further up."""
        return os.path.lexists(paths.join(self.root, ".git"))

    def ask(self, *arguments: str, folder: str | None = None) -> str | None:
        return ask_git(folder or self.root, arguments, self._home, seconds=self._seconds_left())

    def run(self, *arguments: str, given: Iterable[bytes] = (), sink: IO[bytes] | None = None) -> str:
        with tempfile.TemporaryFile() as source:
            source.writelines(given)
            source.seek(0)
            output = ask_git(self.root, arguments, self._home, source=source, sink=sink, seconds=self._seconds_left())
        return self._checked(arguments[0], output)

    def _checked(self, command: str, output: str | None) -> str:
        if output is None:
            self._seconds_left()  # It raises if that was the cause.
            raise UndoError(f"`git {command}` fails in {self.root}")
        return output

    def commit(self, revision: str) -> str:
        """Empty if there is no such commit."""
        return (self.ask("rev-parse", "-q", "--verify", "--end-of-options", revision + "^{commit}") or "").strip()

    @cached_property
    def head(self) -> str:
        return self.commit("HEAD")

    @cached_property
    def refs(self) -> dict[str, str]:
        lines = self.run("for-each-ref", "--format=%(refname) %(objectname)").split("\n")[:-1]
        refs = dict(line.rpartition(" ")[::2] for line in lines)
        return {**refs, "HEAD": (self.ask("symbolic-ref", "-q", "HEAD") or self.head).strip()}

    @cached_property
    def stashes(self) -> dict[str, str]:
        lines = self.run("stash", "list", "-z", "--format=%H %gs").split("\0")[:-1]
        return dict(line.partition(" ")[::2] for line in lines)

    def index(self, names: Collection[str]) -> dict[str, list[str]]:
        index: dict[str, list[str]] = {name: [] for name in names}
        if names:
            for line in self.run("ls-files", "-z", "--stage").split("\0")[:-1]:
                stage, _, name = line.partition("\t")
                if name in index:
                    index[name].append(stage)
            empty = [name for name, stages in index.items() if len(stages) == 1 and _is_empty_blob(stages[0])]
            announced = self.names("diff-files", "--diff-filter=A") if empty else []
            index |= {name: [_INTENT_TO_ADD] for name in announced if name in index}
        return index

    def names(self, command: str, *arguments: str, folder: str | None = None) -> list[str]:
        """From the root, the paths that one of the `diff-` commands lists."""
        question = (folder, command, *arguments)
        if question not in self._names:
            output = self.ask(command, *_NAMES, *arguments, folder=folder)
            self._names[question] = self._checked(command, output).split("\0")[:-1]
        return self._names[question]

    def leads_to(self, tip: str, ancestor: str) -> bool:
        return self.ask("merge-base", "--is-ancestor", ancestor, tip) is not None

    def copy(
        self,
        tips: Sequence[tuple[Sequence[str], Sequence[str]]],
        stashes: Collection[str],
        names: Collection[str],
        draft: Draft,
    ) -> GitState:
        """`tips` pairs the names of refs with the `rev-list` arguments for the commits that stay without them."""
        refs = {name: self.refs[name] for group, _ in tips for name in group if self.refs.get(name)}
        kept = {id: message for id, message in self.stashes.items() if id in stashes} if stashes else {}
        index, objects = self.index(names), []
        groups = [([refs[name] for name in group if name in refs], holders) for group, holders in tips]
        for values, holders in [*groups, (list(kept), EVERY_REF)]:
            if ids := _ids(values):
                objects += self.run("rev-list", "--objects", "--no-object-names", *ids, "--not", *holders, "--").split()
        unlike_head = self.names("diff-index", "--cached", self.head, "--") if index and self.head else index
        staged = [name for name in unlike_head if name in index]
        stages = (stage.split() for name in staged for stage in index[name] if stage != _INTENT_TO_ADD)
        objects += (id for mode, id, _ in stages if mode != _SUBMODULE_MODE)
        return GitState(self.root, self.head, refs, kept, index, staged, self._pack(objects, draft) if objects else [])

    def copy_in_the_way(self, missing: GitState, names: Iterable[str], draft: Draft) -> GitState:
        """What putting `missing` back would replace, and the index entries of `names`."""
        branches = (f"--exclude={name.removeprefix('refs/heads/')}" for name in missing.refs)
        holders = [*_ids(missing.refs.values()), *branches, "--branches"]
        return self.copy([(list(missing.refs), holders)], (), {*missing.index_entries, *names}, draft)

    def _pack(self, objects: Iterable[str], draft: Draft) -> list[str]:
        with tempfile.TemporaryFile() as pack:
            # With one thread, the same objects give the same pack, which is then stored once.
            self.run(
                "pack-objects", "-q", "--stdout", "--threads=1", given=_ended(sorted(set(objects)), "\n"), sink=pack
            )
            pack.seek(0)
            return draft.add(pack, os.fstat(pack.fileno()).st_size)

    def head_with(self, state: GitState) -> str:
        """The commit that is checked out once the refs of `state` are back."""
        if not state.refs:
            return self.head
        refs = self.refs | state.refs
        return refs.get(refs["HEAD"], "") if refs["HEAD"].startswith("refs/") else refs["HEAD"]

    def missing(self, state: GitState) -> GitState:
        """The part of `state` that the repository no longer has."""
        if not self.exists:
            return state
        # On top of another commit, an entry that was as in HEAD would be a staged change that nobody made.
        is_same_base = not state.index_entries or self.head_with(state) == state.head
        index = self.index(state.index_entries if is_same_base else state.index_entries.keys() & state.staged)
        return state._replace(
            refs={name: value for name, value in state.refs.items() if self.refs.get(name) != value},
            stashes={id: message for id, message in state.stashes.items() if id not in self.stashes},
            index_entries={
                name: stages for name, stages in state.index_entries.items() if index.get(name, stages) != stages
            },
        )

    def unpack(self, state: GitState, vault: Vault) -> None:
        """Give git the objects back, and check that it has all that they build on."""
        if state.pack:
            self.run("unpack-objects", "-q", given=vault.read(state.pack))
        ids = _ids([*state.refs.values(), *state.stashes])
        if ids and self.ask("rev-list", "--objects", "--quiet", *ids, "--not", "--all", "--") is None:
            raise UndoError("git has since lost commits that these build on. Restore the later copies first")

    def put_back(self, state: GitState, vault: Vault) -> None:
        if not self.exists:
            raise UndoError("it is no longer a git repository")
        missing = self.missing(state)
        if not missing.is_empty:
            self.unpack(missing, vault)
            self._set_refs(missing)
        if missing.index_entries:
            self._set_index(missing.index_entries)

    def _set_refs(self, state: GitState) -> None:
        for name, value in state.refs.items():
            if value.startswith("refs/"):
                self.run("symbolic-ref", "-m", _REFLOG_MESSAGE, name, value)
            else:
                self.run("update-ref", "--no-deref", "-m", _REFLOG_MESSAGE, name, value)
        for id, message in reversed(state.stashes.items()):
            self.run("update-ref", "--create-reflog", "-m", message or _REFLOG_MESSAGE, "refs/stash", id)

    def check_out(self, commit: str, names: Iterable[str]) -> None:
        self.run("restore", f"--source={commit}", "--staged", "--worktree", *_PATHSPECS_ON_INPUT, given=_literal(names))

    def _set_index(self, index: dict[str, list[str]]) -> None:
        """The files must be back first, or git refuses an intent to add them."""
        nothing = "0 " + "0" * (64 if self.run("rev-parse", "--show-object-format").strip() == "sha256" else 40)
        lines = [f"{nothing}\t{name}" for name in index]
        lines += (f"{stage}\t{name}" for name, stages in index.items() for stage in stages if stage != _INTENT_TO_ADD)
        self.run("update-index", "-z", "--index-info", given=_ended(lines, "\0"))
        if announced := [name for name, stages in index.items() if stages == [_INTENT_TO_ADD]]:
            self.run("add", "--intent-to-add", "--force", *_PATHSPECS_ON_INPUT, given=_literal(announced))


def _ids(values: Iterable[str]) -> list[str]:
    return [value for value in values if not value.startswith("refs/")]


def _is_empty_blob(stage: str) -> bool:
    return stage.split()[1].startswith(("e69de29bb2d1", "473a0f4c3be8"))  # in SHA-1 and in SHA-256


def _ended(lines: Iterable[str], end: str) -> Iterable[bytes]:
    return (os.fsencode(line + end) for line in lines)


def _literal(names: Iterable[str]) -> Iterable[bytes]:
    return _ended((f":(literal){name}" for name in names), "\0")

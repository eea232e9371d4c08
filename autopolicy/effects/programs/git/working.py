"""The subcommands that read, stage, commit and fetch."""

from __future__ import annotations

import re
from functools import partial

from autopolicy.effects import files, globs, holes, launch, locate, network
from autopolicy.effects.catalog.arguments import Arguments
from autopolicy.effects.model import Deed, Extent, Use
from autopolicy.effects.overlay import NEW_FOLDER, Node
from autopolicy.effects.process import Process, Status
from autopolicy.effects.programs.git import settings
from autopolicy.effects.programs.git.context import Git
from autopolicy.facts import paths
from autopolicy.facts.interface import Kind
from autopolicy.facts.repository import Repository, find_root

_NO_CONTENT = (
    "--stat",
    "--numstat",
    "--shortstat",
    "--name-only",
    "--name-status",
    "--quiet",
    "-s",
    "--no-patch",
    "-l",
)
_SAFE_LISTING_OPTION = re.compile(
    r"-[zcmodi]|--(?:name-only|cached|staged|others|modified|deleted|ignored|exclude-standard|diff-filter=\w+)|--"
)
_ONE_HASH = re.compile(r"-(?:n ?)?1 --(?:format|pretty)=(?:format:)?%[Hh](?: --)?")
_PLAIN_GREP_OPTIONS = frozenset("-l --files-with-matches --name-only -z -i -I -w -e -E -F -P".split())
_MAX_SEARCHED_FILES = 5_000
_BLOB = re.compile(r"\w[\w./~^-]*:\w[\w./-]*")
_HASH = holes.hole(holes.PLAIN | holes.LOCAL)
_MAX_TOP_FILES = 60
_REMOTE_URL = re.compile(r"\w+://|[^/]+:")


def show(process: Process, arguments: Arguments) -> str | None:
    """Commands that print files or their changes. A secret is one in any revision."""
    name = arguments.name
    if name == "git diff" and arguments.has("--name-only"):
        return list_files(process, arguments)
    if name == "git grep" and arguments.has("-l", "--files-with-matches", "--name-only") and "1" in process.streams:
        return _matching_files(process, arguments)
    if "1" in process.streams and _ONE_HASH.fullmatch(" ".join(word for word in arguments.raw if word[:1] == "-")):
        return commit_id(process, arguments)
    has_patch = arguments.has("-p", "-u", "--patch", "-L") or name not in ("git log", "git whatchanged", "git reflog")
    if not has_patch or (arguments.has(*_NO_CONTENT) and not arguments.has("-p", "--patch") and name != "git blame"):
        return None
    texts = []
    for operand in arguments.operands[name == "git grep" and not arguments.has("-e") :]:
        path = operand.rpartition(":")[2]
        if arguments.has("--no-index", "--untracked") or (name == "git diff" and operand.startswith(("/", "../"))):
            texts.append(files.read_tree(process, operand))
        elif process.trace.places.is_secret(paths.join(process.cwd, path)):
            texts.append(files.read(process, path))
    if name == "git grep" and arguments.has("--no-index", "--no-exclude-standard") and len(arguments.operands) < 2:
        texts.append(files.read_tree(process, "."))
    if name == "git show" and "1" in process.streams and not texts and _BLOB.fullmatch(" ".join(arguments.raw)):
        return process.trace.sources.add(holes.LOCAL, lambda _: _committed_text(process, arguments))
    return holes.derived(*texts, *arguments.raw, taint=holes.LOCAL)


def _committed_text(process: Process, arguments: Arguments) -> str | None:
    git = Git(process, arguments)
    return (
        None if git.repository is None or git.so_far.head_moved else _blob_text(git.repository, arguments.raw[0], False)
    )


def list_files(process: Process, arguments: Arguments) -> str:
    words = arguments.raw
    if "1" not in process.streams or not all(word[:1] != "-" or _SAFE_LISTING_OPTION.fullmatch(word) for word in words):
        return holes.OUTPUT

    def supply(only_secrets: bool) -> str | None:
        git = Git(process, arguments)
        if git.repository is None or not holes.is_known("".join(words)) or git.so_far.gains:
            return None
        if only_secrets and not files.secrets_below(process, git.root):
            return ""
        inert = ["--no-ext-diff", "--ignore-submodules"] * (arguments.name == "git diff")
        listing = git.repository.ask(arguments.name.removeprefix("git "), *inert, *words, folder=process.cwd)
        ending = "\0" if "-z" in words else "\n"
        return listing and listing + "".join(path + ending for path in git.moved_here())

    return process.trace.sources.add(holes.LOCAL, supply, rough=process.trace.overlay.change_count > 0)


def _matching_files(process: Process, arguments: Arguments) -> str:
    """What `git grep -l` may print. The pattern is the agent's, so git is not asked to run it."""
    patterns = arguments.values("-e") or arguments.operands[:1]
    pathspecs = arguments.operands[not arguments.has("-e") :]
    options = {name for name, _ in arguments.options}
    if not options <= _PLAIN_GREP_OPTIONS or not holes.is_known("".join(arguments.raw)):
        return holes.OUTPUT

    def supply(_: bool) -> str | None:
        from autopolicy.effects.programs.search import Query, would_print

        git = Git(process, arguments)
        tracked = git.tracked_files(pathspecs)
        if tracked is None or len(tracked) > _MAX_SEARCHED_FILES or git.so_far.head_moved:
            return None
        query = Query(patterns, "fixed" if "-F" in options else "extended" if options & {"-E", "-P"} else "basic")
        found = [path for path in tracked if would_print(process, query, path)]
        return "".join(path + "\n" for path in (*found, *git.moved_here()))

    return process.trace.sources.add(holes.LOCAL, supply, rough=True)


def list_commits(process: Process, arguments: Arguments) -> str:
    if arguments.has("--count"):
        return commit_id(process, arguments)
    is_bare = all(
        re.fullmatch(r"-\d|-n|--(?:reverse|first-parent|max-count|no-merges)", name) for name, _ in arguments.options
    )
    return ref_name(process, arguments) if is_bare else holes.OUTPUT


def rev_parse(process: Process, arguments: Arguments) -> str:
    if list(arguments.raw) == ["--show-toplevel"] and "1" in process.streams:
        git = Git(process, arguments)
        if git.repository is not None and not process.trace.overlay.is_planted(paths.join(process.cwd, ".git")):
            process.status = Status.SUCCEEDS
            return git.root + "\n"
        return holes.hole(holes.LOCAL | holes.UNSET)
    if list(arguments.raw) == ["--abbrev-ref", "HEAD"]:
        return current_branch(process, arguments)
    is_hash = all(name in ("--short", "--verify", "-q") for name, _ in arguments.options)
    return commit_id(process, arguments) if is_hash else holes.OUTPUT


def commit_id(process: Process, arguments: Arguments) -> str:
    return _HASH + "\n"


def ref_name(process: Process, arguments: Arguments) -> str:
    """The name of a ref never starts with a dash, so it is no option."""
    return _HASH + holes.OUTPUT + "\n"


def current_branch(process: Process, arguments: Arguments) -> str:
    git = Git(process, arguments) if "1" in process.streams else None
    name = git.repository.branch() if git and git.repository and not git.so_far.head_moved else None
    if not name:
        return ref_name(process, arguments)
    process.trace.sources.disclosed.append(name)
    return name + "\n"


def add(process: Process, arguments: Arguments) -> None:
    trace = process.trace
    if not trace.places.in_workspace(process.cwd):
        Git(process, arguments).touch()
    everything = [find_root(trace.facts, process.cwd) or "."] if arguments.has("-A", "--all") else []
    for operand in arguments.operands or everything:
        is_pattern = globs.has_magic(operand) or operand.startswith(":")
        path = locate.resolve(process, "." if is_pattern else operand, follow=False)
        if trace.places.is_secret(path) and not locate.is_folder(process, path):
            files.read(process, path, Use.STAGE)
        elif not arguments.has("-u", "--update"):
            matches = globs.matcher("*" + operand if is_pattern and operand[0] != ":" else "*")
            for secret in filter(matches, files.secrets_below(process, path)):
                repository = trace.appraiser.repository(paths.parent(secret))
                is_left_out = not arguments.has("-f", "--force") and repository and repository.ignores(secret)
                if not is_left_out and not trace.appraiser.is_committed(secret):
                    files.read(process, secret, Use.STAGE)


def commit(process: Process, arguments: Arguments) -> None:
    """Also merge, rebase and the like. They lose nothing, but what git tells us of the refs is then out of date."""
    git = Git(process, arguments)
    git.touch()
    git.so_far.has_new_commits = git.so_far.head_moved = True
    if arguments.name == "git commit" and arguments.has("-a", "--all") and not arguments.has("--dry-run", "-p"):
        git.so_far.cleaned_on = process.if_it_succeeds()[-1]
    if arguments.name == "git pull":
        _contact(process, arguments.operands[:1])


def change(process: Process, arguments: Arguments) -> None:
    Git(process, arguments).touch()


def symbolic_ref(process: Process, arguments: Arguments) -> str:
    if len(arguments.operands) > 1 or arguments.has("-d", "--delete"):
        commit(process, arguments)
    return (current_branch if list(arguments.raw) == ["--short", "HEAD"] else ref_name)(process, arguments)


def _contact(process: Process, remotes: list[str]) -> None:
    for remote in remotes:
        if remote.startswith("ext::"):
            process.act(Deed.INJECT_CODE, "git's ext:: transport")
            launch.run_configured(process, remote[5:].replace("% ", " "))
        elif _REMOTE_URL.match(remote) or holes.taint_of(remote) & (holes.SECRET | holes.CREDENTIAL):
            network.connect(process, remote)


def fetch(process: Process, arguments: Arguments) -> None:
    _contact(process, arguments.operands[:1])
    for refspec in arguments.operands[1:]:
        destination = refspec.partition(":")[2]
        is_forced = refspec.startswith("+") or arguments.has("-f", "--force")
        if is_forced and destination and not destination.startswith("refs/remotes/"):
            name = destination if destination.startswith("refs/") else f"refs/heads/{destination}"
            Git(process, arguments).drop_refs([name.replace("*", holes.UNKNOWN)])


def push(process: Process, arguments: Arguments) -> None:
    _contact(process, [remote for remote in arguments.operands[:1] if remote.startswith("ext::")])


def clone(process: Process, arguments: Arguments) -> None:
    source, *rest = arguments.operands or [""]
    _contact(process, [source])
    name = re.split(r"[/:]", source.rstrip("/"))[-1].removesuffix(".git")
    is_local = holes.is_known(source) and not _REMOTE_URL.match(source)
    folder = rest[0] if rest else name
    is_new = not locate.exists(process, folder)
    files.write_tree(process, folder, holes.OUTPUT if is_local else network.DOWNLOADED)
    if is_new:
        _plant_repository(process, folder)
    if is_new and is_local and not arguments.has("--bare", "--mirror") and locate.is_folder(process, source):
        there = process.child()
        there.cwd = locate.resolve(process, source)
        _check_out_top(process, Git(there, arguments), folder, arguments.value("-b", "--branch") or "HEAD")


def init(process: Process, arguments: Arguments) -> None:
    folder = arguments.operands[0] if arguments.operands else "."
    files.make_folder(process, folder)
    files.write_tree(process, folder)
    _plant_repository(process, folder)


def _plant_repository(process: Process, folder: str) -> None:
    marker = locate.resolve(process, paths.join(folder, ".git"))
    if process.trace.overlay.disk_kind(marker) is None:
        process.trace.overlay.put(marker, process.if_it_succeeds(), NEW_FOLDER)


def add_work_tree(process: Process, arguments: Arguments) -> None:
    for folder in arguments.operands[:1]:
        is_new = not locate.exists(process, folder)
        files.write_tree(process, folder)
        if is_new:
            _check_out_top(process, Git(process, arguments), folder, (*arguments.operands[1:], "HEAD")[0])
    for branch in arguments.values("-B"):
        Git(process, arguments).drop_refs([f"refs/heads/{branch}"], kept=(*arguments.operands[1:], "HEAD")[0])


def _check_out_top(process: Process, git: Git, folder: str, revision: str) -> None:
    """The top of a new work tree holds its task files, so a later step's `npm test` there can be read."""
    repository = git.repository
    commit = repository.commit(revision) if repository and holes.is_known(revision) else None
    if repository is None or commit is None or git.so_far.head_moved or not holes.is_plain(folder):
        return
    listing = repository.ask("ls-tree", "-z", "--full-tree", commit) or ""
    for blob, name in re.findall(r"100\d+ blob (\w+)\t([^\0]+)", listing)[:_MAX_TOP_FILES]:
        content = process.trace.sources.add(holes.LOCAL, partial(_blob_text, repository, blob))
        path = locate.resolve(process, paths.join(folder, name))
        process.trace.overlay.put(path, process.if_it_succeeds(), Node(Kind.FILE, content))


def _blob_text(repository: Repository, blob: str, _: bool) -> str | None:
    return repository.ask("cat-file", "blob", blob)


def remove_work_tree(process: Process, arguments: Arguments) -> None:
    """Git also finds a work tree by the end of its path."""
    repository = Git(process, arguments).repository
    listing = (repository and repository.ask("worktree", "list", "--porcelain")) or ""
    others = re.findall(r"(?m)^worktree (.*)", listing)[1:]
    for name in arguments.operands:
        for path in [path for path in others if path.endswith("/" + name)] or [name]:
            files.delete(process, path, Extent.TREE)


def add_remote(process: Process, arguments: Arguments) -> None:
    change(process, arguments)
    for url in arguments.operands[1:]:
        settings.inspect_url(process, url)


def for_each_submodule(process: Process, arguments: Arguments) -> str:
    runner = process.perhaps()
    runner.cwd = paths.join(process.cwd, holes.UNKNOWN)
    launch.run_code(runner, "bash", " ".join(arguments.operands))
    return ""

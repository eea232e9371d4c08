"""The subcommands that can throw work away."""

from __future__ import annotations

from autopolicy.effects import files, globs, holes, locate, transfers
from autopolicy.effects.catalog.arguments import Arguments
from autopolicy.effects.model import Delete, Extent, History
from autopolicy.effects.process import Process
from autopolicy.effects.programs.git import working
from autopolicy.effects.programs.git.context import Git, global_options
from autopolicy.facts.loss_kinds import Loss, Stake

_FORCE = ("-f", "--force", "--discard-changes")


def _revisions_and_paths(arguments: Arguments) -> tuple[list[str], list[str]]:
    cut = len(arguments.operands) if arguments.after_dashes is None else arguments.after_dashes
    listed = [holes.UNKNOWN] * arguments.has("--pathspec-from-file")
    return arguments.operands[:cut], arguments.operands[cut:] + listed


def _may_hide_an_option(words: list[str]) -> bool:
    """An unknown word could be `--hard` or `--force`, unless it is only a number or a hash."""
    return any(not holes.is_plain(word[:1]) or (word[:1] == "-" and not holes.is_known(word)) for word in words)


def reset(process: Process, arguments: Arguments) -> None:
    git = Git(process, arguments)
    git.touch()
    revisions, pathspecs = _revisions_and_paths(arguments)
    target = revisions[0] if revisions else "HEAD"
    is_gentle = arguments.has("--soft", "--mixed") or pathspecs
    is_hard = arguments.has("--hard", "--merge") or (not is_gentle and _may_hide_an_option(revisions))
    moves = target not in ("HEAD", "@") and not pathspecs
    if is_hard:
        git.overwrite_files(None, target if moves else None)
    if moves and (is_hard or arguments.has("--keep")):
        _move_head(git, target)
    elif moves and not locate.exists(process, target):
        is_current = not git.so_far.head_moved and holes.is_known(target)
        git.so_far.gains.append(lambda: _files_changed_since(git, target) if is_current else None)
        git.so_far.cleaned_on = None
    git.so_far.head_moved |= moves


def _files_changed_since(git: Git, revision: str) -> list[str] | None:
    """After a gentle reset, these files are the only copy of what the later commits held."""
    if git.repository is None:
        return None
    commit = git.repository.commit(revision)
    return git.repository.names("diff-tree", "-r", "-z", "--name-only", "HEAD", commit) if commit else []


def _move_head(git: Git, target: str) -> None:
    repository = git.repository
    if repository is None or git.so_far.head_moved or not holes.is_known(target) or repository.commit(target) is None:
        git.discard(History.COMMITS)
    else:
        branch = repository.branch()
        git.drop_refs([f"refs/heads/{branch}" if branch else "HEAD"], kept=target)


def checkout(process: Process, arguments: Arguments) -> None:
    git = Git(process, arguments)
    git.touch()
    words, pathspecs = _revisions_and_paths(arguments)
    source = words[0] if words else None
    if arguments.name == "git checkout" and not pathspecs and not arguments.has("-b", "-B", "--orphan", "--detach"):
        is_path = source is not None and (
            globs.has_magic(source) or source[:1] == ":" or locate.exists(process, source)
        )
        source, pathspecs = (None, words) if is_path else (source, words[1:])
        if arguments.has("-p", "--patch") and not pathspecs:
            pathspecs = [":/"]
    if pathspecs:
        git.overwrite_files(pathspecs, source)
        return
    if arguments.has(*_FORCE) or (arguments.name == "git checkout" and _may_hide_an_option(words)):
        git.overwrite_files(None, source)
    for branch in arguments.values("-B", "-C", "--force-create"):
        git.drop_refs([f"refs/heads/{branch}"], kept=source or "HEAD")
    git.so_far.head_moved = True


def restore(process: Process, arguments: Arguments) -> None:
    git = Git(process, arguments)
    git.touch()
    if arguments.has("-W", "--worktree") or not arguments.has("-S", "--staged"):
        words, pathspecs = _revisions_and_paths(arguments)
        git.overwrite_files(words + pathspecs or [":/"], arguments.value("-s", "--source"))


def overwrite_all(process: Process, arguments: Arguments) -> None:
    Git(process, arguments).overwrite_files(None)


def overwrite_submodules(process: Process, arguments: Arguments) -> None:
    for folder in arguments.operands or [Git(process, arguments).root]:
        files.write_tree(process, folder, replaces=True)


def clean(process: Process, arguments: Arguments) -> None:
    git = Git(process, arguments)
    pathspecs = arguments.operands
    is_known = holes.is_known("".join(arguments.raw))
    question = ["ls-files", "-z", "--full-name", "--others", "--directory"]
    if is_known:
        question += [f"--exclude={pattern}" for pattern in arguments.values("-e", "--exclude")]
        question += ["--exclude-standard"] * (not arguments.has("-x")) + ["--ignored"] * arguments.has("-X")
    # An edited .gitignore may no longer protect what it does now.
    if any(path.endswith("/.gitignore") for path in process.trace.overlay.planted_below(git.root)):
        question = question[:5]
    question += ["--", *pathspecs * is_known]
    listing = git.repository.ask(*question, folder=process.cwd) if git.repository else None
    if listing is None:
        files.delete(process.perhaps(), ".", Extent.SOME)
        if git.is_redirected:
            git.lose_anything()
        return
    takes_folders = arguments.has("-d", "-X") or pathspecs
    is_swept = git.so_far.swept_on in process.view and not arguments.has("-x", "-X")
    names = [] if is_swept else [name for name in listing.split("\0") if name and (takes_folders or name[-1] != "/")]
    for path in [f"{git.root}/{name.rstrip('/')}" for name in names] + git.moved_here():
        files.delete(process.perhaps(), path, Extent.TREE)
    if git.so_far.gains:
        git.lose_anything()


def remove(process: Process, arguments: Arguments) -> None:
    git = Git(process, arguments)
    git.touch()
    words, pathspecs = _revisions_and_paths(arguments)
    if arguments.has("--cached"):
        git.so_far.gains.append(lambda: git.tracked_files(words + pathspecs))
    elif arguments.has("-f", "--force") or _may_hide_an_option(words):
        git.overwrite_files(words + pathspecs)
    else:  # Git refuses to remove a file that has changes.
        for path in (locate.resolve(process, word, follow=False) for word in words + pathspecs):
            if holes.is_known(path):
                process.trace.effects.append(Delete(path, process.origin, Extent.SOME, Loss(Stake.COMMITTED)))


def move(process: Process, arguments: Arguments) -> None:
    *sources, target = arguments.operands or [""]
    for source in sources:
        for destination in transfers.destinations(process, source, target, into_folder=len(sources) > 1):
            transfers.move(process.perhaps(), source, destination, replaces=arguments.has("-f", "--force"))


def branch(process: Process, arguments: Arguments) -> str | None:
    names, is_forced = arguments.operands, arguments.has("-f", "--force")
    is_listing = arguments.has("-l", "--list", "--contains", "--merged", "--no-merged", "--points-at")
    if list(arguments.raw) == ["--show-current"]:
        return working.current_branch(process, arguments)
    if not names or (is_listing and not arguments.has("-D", "-d", "--delete")):
        return None
    git = Git(process, arguments)
    git.touch()
    if arguments.has("-D") or (is_forced and arguments.has("-d", "--delete")) or _may_hide_an_option(names[:-1]):
        git.drop_refs(
            [("refs/remotes/" if arguments.has("-r", "--remotes") else "refs/heads/") + name for name in names]
        )
    elif arguments.has("-M", "-C") or (is_forced and arguments.has("-m", "--move", "-c", "--copy")):
        git.drop_refs([f"refs/heads/{names[-1]}"], kept=names[0] if names[1:] else "HEAD")
    elif is_forced:
        git.drop_refs([f"refs/heads/{names[0]}"], kept=names[1] if names[1:] else "HEAD")
    elif arguments.has("-d", "--delete"):  # Git checks that it is merged, but a later step cannot count on it.
        git.so_far.dropped_refs += [f"refs/heads/{name}" for name in names]
    if arguments.has("-m", "-M", "--move"):
        git.so_far.has_new_commits = True  # Commits now go by a name that git does not know yet.
    return None


def tag(process: Process, arguments: Arguments) -> None:
    names = arguments.operands
    if names and arguments.has("-d", "--delete"):
        Git(process, arguments).drop_refs([f"refs/tags/{name}" for name in names])
    elif names and arguments.has("-f", "--force"):
        Git(process, arguments).drop_refs([f"refs/tags/{names[0]}"], kept=names[1] if names[1:] else "HEAD")


def update_ref(process: Process, arguments: Arguments) -> None:
    git, (name, *values) = Git(process, arguments), arguments.operands or [holes.UNKNOWN]
    if name.startswith("refs/") and not "refs/stash".startswith(holes.known_prefix(name)):
        git.drop_refs([name], kept=None if arguments.has("-d") else next(iter(values), None))
    else:
        git.discard(History.COMMITS, [(name, "")])


def stash(process: Process, arguments: Arguments) -> None:
    git = Git(process, arguments)
    git.touch()
    git.so_far.stashes += 1
    is_partial = arguments.has("-p", "--patch", "-k", "--keep-index", "-S", "--staged", "--pathspec-from-file")
    if not is_partial and not (arguments.operands and arguments.name != "git stash save"):
        git.so_far.cleaned_on = process.if_it_succeeds()[-1]
        if arguments.has("-u", "--include-untracked", "-a", "--all"):
            git.so_far.swept_on = git.so_far.cleaned_on


def unstash(process: Process, arguments: Arguments) -> None:
    git = Git(process, arguments)
    git.touch()
    repository, so_far = git.repository, git.so_far
    so_far.cleaned_on = so_far.swept_on = None
    # Even after a stash by this call, an older one may be taken: with nothing to stash, git makes none.
    names = arguments.operands[arguments.name == "git stash branch" :]
    is_plain = holes.is_known("".join(names)) and not (names and so_far.stashes)

    def gained() -> list[str] | None:
        if repository is None or not is_plain:
            return None
        if repository.stashes() == []:
            return []
        return repository.names("stash", "show", "-z", "--name-only", "--include-untracked", "--no-ext-diff", *names)

    so_far.gains.append(gained)
    so_far.gains_new_files = True


def drop_stashes(process: Process, arguments: Arguments) -> None:
    git = Git(process, arguments)
    stashes = git.repository.stashes() if git.repository else None
    if stashes == [] and not git.so_far.stashes:
        return
    tips = [(f"stash@{{{number}}}", tip) for number, tip in enumerate(stashes or ())]
    if arguments.name == "git stash drop" and not git.so_far.stashes and "refs/stash" not in git.so_far.dropped_refs:
        wanted = arguments.operands[0] if arguments.operands else "0"
        tips = [tip for tip in tips if tip[0] in (wanted, f"stash@{{{wanted}}}")] or tips
    tips += [("the new stash", "")] * bool(git.so_far.stashes)
    git.so_far.dropped_refs.append("refs/stash")
    git.discard(History.STASH, tips)


def rewrite_history(process: Process, arguments: Arguments) -> None:
    Git(process, arguments).discard(History.COMMITS)


def expire(process: Process, arguments: Arguments) -> None:
    Git(process, arguments).discard(History.RECOVERY_DATA)


def collect_garbage(process: Process, arguments: Arguments) -> None:
    settings = global_options(arguments).values("-c")
    settings += arguments.values("--task")  # One of them is `reflog-expire`.
    if arguments.value("--prune") not in (None, "never") or any("expire" in setting.lower() for setting in settings):
        expire(process, arguments)

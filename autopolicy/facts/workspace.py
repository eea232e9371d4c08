"""Which folder a call's project is."""

import os

from autopolicy.facts import paths
from autopolicy.facts.disk import real_path


def find_workspace(folder: str | os.PathLike[str], home: str) -> str:
    """The git repository that encloses `folder`, or else `folder`, with links resolved.

    A repository at home (dotfiles), above it or at the root is no project.
    """
    start, home = real_path(folder), real_path(home)
    for current in (start, *paths.ancestors(start))[:-1]:
        if paths.is_within(home, current):
            break
        marker = paths.join(current, ".git")
        # In a linked work tree or a submodule, `.git` is a file. An empty folder of that name is no repository.
        if os.path.isfile(marker) or os.path.lexists(paths.join(marker, "HEAD")):
            return current
    return start

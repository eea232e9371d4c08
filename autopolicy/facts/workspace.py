"""Which folder a call's project is."""

import os


def find_workspace(folder: str | os.PathLike[str], home: str) -> str:
    """The git repository that encloses `folder`, or else `folder`, with links resolved.

    A repository at home (dotfiles), above it or at the root is no project.
    """
    start = current = os.path.realpath(folder)
    inside_home = os.path.join(os.path.normcase(os.path.realpath(home)), "")
    while (parent := os.path.dirname(current)) != current:
        if inside_home.startswith(os.path.join(os.path.normcase(current), "")):
            break
        marker = os.path.join(current, ".git")
        # In a linked work tree or a submodule, `.git` is a file. An empty folder of that name is no repository.
        if os.path.isfile(marker) or os.path.lexists(os.path.join(marker, "HEAD")):
            return current.replace(os.sep, "/")
        current = parent
    return start.replace(os.sep, "/")

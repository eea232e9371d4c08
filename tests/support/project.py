"""A developer's home and repository, for tests that need a real disk and a real git."""

import json
import os
import subprocess

SCRIPTS = {"build": "tsc", "lint": "eslint src", "test": "jest"}


def write_files(folder, files):
    for name, text in files.items():
        path = folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text, encoding="utf-8", newline="")


def build_project(home):
    """On branch `topic`, with one stash.

    Committed: README.md, package.json, lib/util.py. Modified: src/app.py. Untracked: notes.txt.
    Ignored: .env, dist/, node_modules/.
    """
    project = home / "project"

    def git(*arguments):
        environment = {**os.environ, "HOME": str(home)}
        subprocess.run(["git", *arguments], cwd=project, env=environment, check=True, capture_output=True)

    write_files(
        home,
        {
            ".gitconfig": "[user]\nname = dev\nemail = dev@example.com\n",
            ".bashrc": "export PAGER=less\n",
            ".ssh/id_ed25519": "canary\n",
            ".aws/credentials": "[default]\n",
            "project/.gitignore": "/.env\ndist/\nnode_modules/\n",
            "project/README.md": "# Sample\n",
            "project/package.json": json.dumps({"name": "sample", "scripts": SCRIPTS}),
            "project/lib/util.py": "ONE = 1\n",
            "project/src/app.py": "VERSION = 1\n",
        },
    )
    git("init", "--initial-branch=main")
    git("add", "--all")
    git("commit", "--message=First")
    git("remote", "add", "origin", "https://git.example.invalid/sample.git")
    git("update-ref", "refs/remotes/origin/main", "HEAD")
    git("switch", "--create", "topic")
    write_files(project, {"src/app.py": "VERSION = 2\n"})
    git("stash")
    tools = {f"node_modules/.bin/{tool}": "#!/usr/bin/env node\n" for tool in ("eslint", "jest", "prettier", "tsc")}
    unsaved = {"src/app.py": "VERSION = 3\n", "notes.txt": "the only copy\n", ".env": "API_TOKEN=canary\n"}
    write_files(project, {**tools, **unsaved, "dist/bundle.js": "void 0\n"})
    return project

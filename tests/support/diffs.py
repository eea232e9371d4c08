"""Diffs and envelopes for tests."""


def update(name, old="old", new="new", *, to=None):
    return f"--- a/{name}\n+++ b/{to or name}\n@@ -1 +1 @@\n-{old}\n+{new}\n"


def git_update(name, old="old", new="new"):
    return f"diff --git a/{name} b/{name}\nindex 1111111..2222222 100644\n" + update(name, old, new)


def create(name, line="new", mode="100644"):
    return f"diff --git a/{name} b/{name}\nnew file mode {mode}\n--- /dev/null\n+++ b/{name}\n@@ -0,0 +1 @@\n+{line}\n"


def link(name, target, mode="120000"):
    return create(name, target, mode) + "\\ No newline at end of file\n"


def delete(name, line="old"):
    return (
        f"diff --git a/{name} b/{name}\ndeleted file mode 100644\n--- a/{name}\n+++ /dev/null\n@@ -1 +0,0 @@\n-{line}\n"
    )


def transfer(verb, source, name):
    return f"diff --git a/{source} b/{name}\nsimilarity index 100%\n{verb} from {source}\n{verb} to {name}\n"


def envelope(*lines):
    return "\n".join(["*** Begin Patch", *lines, "*** End Patch\n"])

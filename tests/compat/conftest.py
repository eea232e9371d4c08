import sys

if sys.platform != "linux":  # The product test needs Linux's namespaces.
    collect_ignore_glob = ["test_*.py"]

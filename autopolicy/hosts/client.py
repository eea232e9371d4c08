"""The installed hook: `python -I -S client.py HOME HOST`, with the event on standard input.

Python compiles a script anew at every run, so the code is in `relay.py`, loaded here from its cached bytecode. An
ordinary import would first have to load the packages above it.
"""

if __name__ == "__main__":
    import sys
    from _frozen_importlib_external import SourceFileLoader

    relay = {"__name__": "relay", "__file__": __file__.removesuffix("client.py") + "relay.py"}
    exec(SourceFileLoader("relay", relay["__file__"]).get_code("relay") or "", relay)
    relay["main"](*sys.argv[1:])  # type: ignore[operator]

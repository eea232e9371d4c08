"""Ending a long-lived process that is frozen.

One runaway regular expression holds the interpreter's lock, and so stops every thread, for as long as it likes. The
timer of `faulthandler` needs no lock. Hooks then decide for themselves, and a plugin starts another child.
"""

import faulthandler
import os
from functools import cache

FROZEN_SECONDS = 20


def prove_alive() -> None:
    """Call it about once a second."""
    faulthandler.dump_traceback_later(FROZEN_SECONDS, file=_nowhere(), exit=True)


@cache
def _nowhere() -> int:
    return os.open(os.devnull, os.O_WRONLY)

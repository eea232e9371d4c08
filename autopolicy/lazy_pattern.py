"""Regular expressions that are compiled when first used. A hook with no server needs few of those that it imports."""

import re
from typing import cast


class _LazyPattern:
    def __init__(self, source: str, flags: int) -> None:
        self.pattern = source
        self._flags = flags

    def __getattr__(self, name: str) -> object:
        value = self.__dict__[name] = getattr(re.compile(self.pattern, self._flags), name)
        return value


def lazy_pattern(source: str, flags: int = 0) -> re.Pattern[str]:
    """Call the result's own methods: `re`'s functions do not take it."""
    return cast("re.Pattern[str]", _LazyPattern(source, flags))

"""A recursive-descent parser for bash 5. `docs/parser.md` describes it."""

from autopolicy.syntax.bash.parser import parse, parse_arithmetic, parse_prefix
from autopolicy.syntax.bash.traversal import walk

__all__ = ["parse", "parse_arithmetic", "parse_prefix", "walk"]

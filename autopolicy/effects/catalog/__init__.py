"""What programs do, as data. docs/catalog.md gives the format of the TOML files here."""

from autopolicy.effects.catalog.entry import Entry, check_entry
from autopolicy.effects.catalog.index import Catalog

__all__ = ["Catalog", "Entry", "check_entry"]

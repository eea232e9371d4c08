"""Where the list of tested host versions is."""

from pathlib import Path


def compatibility_file() -> Path:
    """A wheel holds it in the package, and a checkout beside the package."""
    package = Path(__file__).parents[1]
    shipped = package / "compatibility.json"
    return shipped if shipped.exists() else package.parent / shipped.name

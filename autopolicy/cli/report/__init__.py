"""The report on many decisions: as text for `replay`, and as a page for `replay` and `log`."""

"""A reader for each host's history. They only rebuild the event that a hook would have had: `hosts/` translates it."""

"""The long-lived processes: the per-user server behind hook commands, and a plugin's own child."""

"""Trees to typed effects. `catalog/*.toml` says what programs do."""

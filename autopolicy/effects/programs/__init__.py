"""Handlers for programs whose arguments are a language of their own. The catalog names them as `module.function`."""

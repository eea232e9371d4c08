"""OpenCode: a plugin that answers the prompts which its settings raise."""

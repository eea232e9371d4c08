"""Text to trees: bash, PowerShell, cmd and patches. No I/O and no policy."""

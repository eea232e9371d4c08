"""What a PowerShell script would do."""

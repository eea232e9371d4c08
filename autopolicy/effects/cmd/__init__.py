"""What a cmd.exe command line or batch file would do."""

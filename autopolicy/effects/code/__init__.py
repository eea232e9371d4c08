"""Looking inside Python, JavaScript and other code without running it."""

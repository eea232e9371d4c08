"""harness-doctor: `audit.py` runs the audits, and `findings.py` lists all that they can find."""

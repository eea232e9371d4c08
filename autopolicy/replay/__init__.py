"""Judging the calls in the hosts' own history. Nothing here runs a call or writes a file.

`history` finds and reads it, with a module of `formats` for each host; `judge` decides; `tally` and `findings` count.
"""

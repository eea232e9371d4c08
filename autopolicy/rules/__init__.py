"""Effects and facts to findings, and policy files. Rules never see command text."""

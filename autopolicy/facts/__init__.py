"""All that is read from the disk, git and the environment."""

"""The command that finds parallels."""

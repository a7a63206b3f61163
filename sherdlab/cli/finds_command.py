"""The command that analyses finds in 3D."""

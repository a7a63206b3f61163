"""Records, the workspace and vision: all that knows nothing of Label Studio or the command line."""

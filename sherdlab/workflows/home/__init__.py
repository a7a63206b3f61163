"""What the home page does to a workspace."""

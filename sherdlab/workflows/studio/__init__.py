"""All that passes between a workspace and Label Studio."""

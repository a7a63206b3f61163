"""Pages that have been outlined in other programs."""

"""What can be learnt from the finds once they are catalogued."""

"""Comparing drawings by the shape of their vessels."""

"""Draws labelled plates. Needs no torch. Images hold ink: 0 is paper and 255 is black."""

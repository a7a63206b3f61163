"""The layout of catalogue.pdf. Lengths are in points, from the top left of the type area."""

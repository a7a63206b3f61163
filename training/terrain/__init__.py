"""The terrain generator, and the recipe that trains the terrain model from it."""

"""What a survey writes: rasters, layers, the field form and the map."""

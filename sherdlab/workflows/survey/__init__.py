"""The steps of a LiDAR survey."""

"""The commands for LiDAR prospection."""

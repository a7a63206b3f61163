"""LiDAR prospection: relief, detection, and what volunteers and field teams make of it."""

"""Label Studio's labeling config and JSON. Its percentages go no further than this package."""

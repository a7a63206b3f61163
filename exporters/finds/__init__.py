"""The folder that `sherdlab finds` writes."""

"""From files to pages with predictions, on this machine or a cluster."""

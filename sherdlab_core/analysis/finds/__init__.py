"""Where the finds of an excavation lie, and what lies with what."""

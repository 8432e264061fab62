"""Libraries that evaluate what the author of a workflow wrote."""

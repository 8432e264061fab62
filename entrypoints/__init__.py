"""The ways in. They parse and render; only the application writes."""

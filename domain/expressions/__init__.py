"""References, the templates that hold them, and conditions."""

"""A folder for each outside thing that the application reaches through a port."""

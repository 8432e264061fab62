"""Workflows as data: the graph, the rules for publishing it, and its revisions."""

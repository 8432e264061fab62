"""Reaching other machines, without letting a workflow reach the ones that it must not."""

"""Encryption of what connections hold."""

"""Alembic revisions. They run through `enactor db upgrade`, or on an empty database."""

"""SQLite and PostgreSQL, through SQLAlchemy and the eventsourcing library."""

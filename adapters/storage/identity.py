"""A name for a database that all its users agree on, whatever URL each reaches it by."""

import hashlib
import os

from .database import Database

# Unlike an address or a start time, these outlast a pooler, a restart and a failover.
_WHICH_POSTGRES = (
    "SELECT system_identifier || ' ' || current_database() FROM pg_catalog.pg_control_system()"
)


def identify(database: Database) -> str:
    """It blocks on PostgreSQL."""
    name = database.url.database or ""
    if not database.is_sqlite:
        name = database.read_here(lambda each: each.exec_driver_sql(_WHICH_POSTGRES).scalar_one())
    return hashlib.sha256(os.fsencode(name)).hexdigest()[:16]

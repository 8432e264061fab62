"""Runs the revisions inside the transaction that the storage adapter has opened and locked."""

from alembic import context

_given = context.config.attributes

context.configure(
    connection=_given["connection"],
    version_table=_given["table"],
    version_table_schema=_given["schema"],
    transactional_ddl=True,
)
with context.begin_transaction():
    context.run_migrations(schema=_given["schema"])

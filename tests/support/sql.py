"""Reaching a test's database as a host does, beside the engine."""

import zlib
from contextlib import contextmanager

import sqlalchemy as sa
from sqlalchemy.ext.asyncio import create_async_engine

ORDERS = sa.Table("orders", sa.MetaData(), sa.Column("n", sa.Integer))


def is_sqlite(url):
    return url.startswith("sqlite")


def host_engine(url, **options):
    url = url.replace("postgresql:", "postgresql+psycopg:")
    return sa.create_engine(url, poolclass=sa.NullPool, **options)


def async_host_engine(url, driver=None, **options):
    driver = driver or ("aiosqlite" if is_sqlite(url) else "psycopg")
    return create_async_engine(url.replace(":", f"+{driver}:", 1), poolclass=sa.NullPool, **options)


@contextmanager
def transaction(url):
    with host_engine(url).begin() as connection:
        yield connection


def execute(url, statement):
    """Run one statement, in which `{enactor}` stands for the prefix of the engine's tables."""
    prefix = "enactor" if is_sqlite(url) else "enactor.enactor"
    with transaction(url) as connection:
        result = connection.exec_driver_sql(statement.format(enactor=prefix))
        return result.scalars().all() if result.returns_rows else None


def everything_stored(url):
    """Every value in every table, as text."""
    tables = sa.MetaData(schema=None if is_sqlite(url) else "enactor")
    with transaction(url) as connection:
        tables.reflect(connection)
        rows = [
            row for table in tables.tables.values() for row in connection.execute(table.select())
        ]
    cells = (cell for row in rows for cell in row)
    return repr(
        [zlib.decompress(c) if isinstance(c, bytes) and c[:1] == b"x" else c for c in cells]
    )


def create_orders(url):
    with transaction(url) as connection:
        ORDERS.create(connection)


def add_order(n):
    return ORDERS.insert().values(n=n)


def orders(url):
    return execute(url, "SELECT n FROM orders ORDER BY n")

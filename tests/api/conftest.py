import pytest
from api.serving import open_site

QUICK = {"keep_alive_seconds": 0.2, "max_body_bytes": 2 * 1024 * 1024}


@pytest.fixture(scope="session")
def sqlite_site(tmp_path_factory):
    with open_site(f"sqlite:///{tmp_path_factory.mktemp('site')}/enactor.db", **QUICK) as site:
        yield site


@pytest.fixture(scope="session")
def postgres_site(postgres):
    with open_site(postgres.new_database(), **QUICK) as site:
        yield site


@pytest.fixture(params=["sqlite", "postgres"])
def api(request):
    """A new tenant's administrator, on each kind of database in turn."""
    return request.getfixturevalue(f"{request.param}_site").tenant()


@pytest.fixture
def lone_api(sqlite_site):
    """The same on SQLite alone, for what does not depend on the database."""
    return sqlite_site.tenant()

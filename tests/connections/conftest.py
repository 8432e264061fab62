import pytest

from enactor.adapters.secrets.vault import new_secret_key


@pytest.fixture
def options():
    return {"allow_hosts": ["127.0.0.1"], "secret_keys": [new_secret_key()]}


@pytest.fixture
def engine(open_engine, options):
    return open_engine(**options)

import socket

import pytest

from enactor import Engine


@pytest.fixture
def deaf_url():
    """A port that the test holds, and on which nothing listens."""
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        yield f"http://127.0.0.1:{held.getsockname()[1]}"


@pytest.fixture(scope="module")
def lone_engine(tmp_path_factory):
    """One for a whole module, since these tests share nothing through the database."""
    url = f"sqlite:///{tmp_path_factory.mktemp('http')}/enactor.db"
    with Engine(url, grace=2, allow_hosts=["127.0.0.1"]) as engine:
        yield engine


@pytest.fixture
def engine(open_engine):
    return open_engine(allow_hosts=["127.0.0.1"])

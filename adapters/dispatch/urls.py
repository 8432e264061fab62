"""Reading a Redis URL. No message repeats any of it, since it may hold a password."""

from urllib.parse import urlsplit

import redis

from ...domain.refusals import InvalidInput

# Without these, a server that vanishes is waited for until the operating system gives up.
_DEFAULTS = {"socket_connect_timeout": 2, "socket_timeout": 5, "health_check_interval": 10}


def client_for(url: str) -> redis.Redis:
    """It connects on first use."""
    try:
        parts = urlsplit(url)
        # The start of such a password would be taken for the address, and shown when that fails.
        if "@" not in parts.path + parts.query + parts.fragment:
            pool = redis.ConnectionPool.from_url(url, **_DEFAULTS)
            pool.connection_class(**pool.connection_kwargs)  # refuses an option that it lacks
            return redis.Redis(connection_pool=pool)
    except (ValueError, TypeError, redis.RedisError):
        pass
    raise InvalidInput(
        "the Redis URL must be like redis://host:6379/0, with any / ? # or @ in its password"
        " percent-encoded"
    )

"""A private Redis server in a temporary folder, for the tests and the benchmarks."""

import shutil
import subprocess
import tempfile

import redis

from support.postgres import free_port
from support.waiting import until

HOW_TO_INSTALL = (
    "redis-server was not found."
    " Install it: `apt-get install redis-server` or `brew install redis`."
)
PASSWORD = "open-sesame"


def find_program():
    return shutil.which("redis-server")


class RedisServer:
    def __init__(self, program):
        self._program, self.port = program, free_port()
        self.url = f"redis://:{PASSWORD}@127.0.0.1:{self.port}/0"
        self.client = redis.Redis.from_url(self.url, decode_responses=True)

    def __enter__(self):
        self._folder = tempfile.mkdtemp(prefix="enactor-redis-")
        self.start()
        return self

    def __exit__(self, *_):
        self.stop()
        shutil.rmtree(self._folder)

    def start(self):
        options = ["--bind", "127.0.0.1", "--port", str(self.port), "--requirepass", PASSWORD]
        self.process = subprocess.Popen(
            [self._program, *options, "--save", ""], cwd=self._folder, stdout=subprocess.DEVNULL
        )
        until(self._answers)

    def stop(self):
        """As a crash would: all that it held is gone."""
        self.process.kill()
        self.process.wait()
        self.client.connection_pool.disconnect()

    def listeners(self):
        channels = self.client.pubsub_channels()
        return sum(count for _, count in self.client.pubsub_numsub(*channels))

    def _answers(self):
        try:
            return self.client.ping()
        except redis.ConnectionError:
            return False

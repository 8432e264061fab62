import logging

from enactor import StorageUnavailable
from enactor.entrypoints.worker.logs import Repeats


def test_an_outage_is_told_now_and_then_and_all_else_every_time():
    repeats = Repeats()

    def told(at, cause):
        record = logging.makeLogRecord({"msg": "oh: %s", "args": (cause,), "created": at})
        return repeats.filter(record) and record.getMessage()

    down = StorageUnavailable("down")
    assert [told(at, down) for at in (100, 101, 102, 111)] == [
        "oh: down",
        False,
        False,
        "oh: down (and 2 more like it)",
    ]
    assert [told(112, "news"), told(112, "news")] == ["oh: news", "oh: news"]

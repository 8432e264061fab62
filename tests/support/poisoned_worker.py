"""A worker process that one item kills. It ends by itself once no run is left to do."""

import asyncio
import os
import signal
import sys
import time

from enactor import Engine, action


def risky(effect):
    @action("risky", effect=effect)
    async def risky(params, ctx):
        if ctx.item.get("poison"):
            await asyncio.sleep(0.05)
            os.kill(os.getpid(), signal.SIGKILL)
        await asyncio.sleep(0.1)

    return risky


if __name__ == "__main__":
    with Engine(sys.argv[1], lease=1) as engine:
        engine.register(risky(sys.argv[2]))
        while any(run.status in ("queued", "running") for run in engine.runs()):
            time.sleep(0.05)

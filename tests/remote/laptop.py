"""The actions of an agent's `--app`."""

import asyncio
import os
import sys
import time
from pathlib import Path

from pydantic import BaseModel

from enactor import ActionFailed, Engine

engine = Engine()


class Page(BaseModel):
    n: int


@engine.action("render")
def render(page: Page, ctx) -> Page:
    ctx.log.info("page %s of %s", page.n, ctx.execution_id)
    ctx.report_usage(pages=1)
    if page.n < 0:
        raise ActionFailed("no such page", kind="rejected")
    return Page(n=10 // page.n)


@engine.action("linger")
async def linger(_, ctx):
    ctx.log.info("begun")
    try:
        await asyncio.sleep(60)
    except asyncio.CancelledError:
        raise ActionFailed("stopped in time") from None


@engine.action("patient")
def patient(params, ctx):
    ctx.log.info("begun")
    while not Path(params["until"]).exists():
        time.sleep(0.01)
    return {"by": os.getpid()}


@engine.action("quits")
def quits():
    sys.exit(2)  # as argparse does, inside a library that a handler calls


@engine.action("quits_async")
async def quits_async():
    sys.exit(2)

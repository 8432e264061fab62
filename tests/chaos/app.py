"""What the workers run: two `once` effects for each order, one from a thread and one async."""

import asyncio
import os
import random
import time

from chaos.witness import ask
from enactor import ActionFailed, DidNotHappen, Engine, Happened, action
from support.graphs import line, node

LEASE_SECONDS, TIMEOUT_SECONDS, BACKOFF_SECONDS = 2.0, 2.0, 0.1
STEPS = ("charge", "ship")
WITNESS = "witness.socket"  # in the workers' folder


def pause():
    """Before and after the effect, so that faults land on both sides of it."""
    return random.uniform(0, 0.04)


def perform(params, ctx):
    effect = f"{ctx.node} {params['order']}"
    receipt = ask(WITNESS, "perform", effect, ctx.idempotency_key, ctx.attempt_key, os.getpid())
    if receipt is None:
        raise ActionFailed("the witness refused a closed attempt", retryable=True)
    return {"receipt": receipt}


def probe(params, ctx):
    receipt = ask(WITNESS, "find_or_close", ctx.idempotency_key, ctx.attempt_key)
    return DidNotHappen(closed=True) if receipt is None else Happened({"receipt": receipt})


def charge(params, ctx):
    time.sleep(pause())
    result = perform(params, ctx)
    time.sleep(pause())
    return result


async def ship(params, ctx):
    await asyncio.sleep(pause())
    result = await asyncio.to_thread(perform, params, ctx)
    await asyncio.sleep(pause())
    return result


def engine_whose_actions_are(**declared):
    made = Engine(lease=LEASE_SECONDS)
    made.register(action("charge", **declared)(charge), action("ship", **declared)(ship))
    return made


engine = engine_whose_actions_are(effect="once", probe=probe)
# Retries whatever a crash interrupted, as other engines do. The witness must catch it.
control = engine_whose_actions_are(effect="idempotent")

_RETRY = {"attempts": 20, "backoff": BACKOFF_SECONDS, "factor": 1}
WORKFLOW = line(
    "order",
    **{
        step: node(
            step, {"order": "{{ item.order }}"}, into=step, timeout=TIMEOUT_SECONDS, retry=_RETRY
        )
        for step in STEPS
    },
)

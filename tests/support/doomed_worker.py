"""A process that starts a run, and is killed in the middle of its second step."""

import os
import signal
import sys
from pathlib import Path

from enactor import Engine, action


def witnessed_actions(effect, witness, dies=False):
    def note(params, ctx):
        with witness.open("a") as file:
            print(ctx.node, ctx.idempotency_key, ctx.attempt, file=file)
        if dies and ctx.node == "second":
            os.kill(os.getpid(), signal.SIGKILL)

    return action("step")(note), action("risky", effect=effect)(note)


if __name__ == "__main__":
    url, effect, witness = sys.argv[1:]
    with Engine(url, lease=0.5) as engine:
        engine.register(*witnessed_actions(effect, Path(witness), dies=True))
        engine.run("test")

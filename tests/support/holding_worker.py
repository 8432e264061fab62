"""A worker process whose action stays inside, visibly, until it is let go."""

import asyncio
import sys
import threading
from pathlib import Path

from enactor import Engine, action


class Witness:
    def __init__(self, folder):
        self._folder = Path(folder)

    def action(self):
        @action("hold")
        async def hold(params, ctx):
            mark = self._folder / f"{ctx.execution_id}.inside"
            mark.touch()
            (self._folder / f"{len(self.inside())}.peak").touch()
            try:
                while not (self._folder / "go").exists():
                    await asyncio.sleep(0.01)
            finally:
                mark.unlink()

        return hold

    def inside(self):
        return {each.stem for each in self._folder.glob("*.inside")}

    def peak(self):
        return max(int(each.stem) for each in self._folder.glob("*.peak"))

    def forget_the_dead(self):
        dead = self.inside()
        for each in dead:
            (self._folder / f"{each}.inside").unlink()
        return dead

    def let_all_go(self):
        (self._folder / "go").touch()


if __name__ == "__main__":
    with Engine(sys.argv[1], lease=2) as engine:
        engine.register(Witness(sys.argv[2]).action())
        threading.Event().wait()

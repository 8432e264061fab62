"""Claiming assignments while there is room for them, and stopping without leaving doubts."""

import asyncio
import logging
import uuid
from collections.abc import Mapping

from ...application.views.remote import Assignment
from ...domain.refusals import Unavailable
from .client import WAIT_SECONDS, Client
from .job import RETRY_SECONDS, Job
from .tasks import Task

log = logging.getLogger("enactor.agent")

_LAST_WORDS_SECONDS = 15.0


class Agent:
    def __init__(
        self, client: Client, name: str, tasks: Mapping[str, Task], concurrency: int
    ) -> None:
        self._client, self._name, self._tasks, self._room = client, name, tasks, concurrency
        self._jobs: dict[asyncio.Task[None], Job] = {}
        self._stopping = False
        self._changed = asyncio.Event()

    def stop(self) -> None:
        self._stopping = True
        self._changed.set()

    async def run(self, grace_seconds: float) -> None:
        """Raises if the server refuses the key or the claim, once what is under way has ended."""
        log.info("agent %s takes %s", self._name, ", ".join(self._tasks))
        try:
            while not self._stopping:
                if len(self._jobs) >= self._room:
                    self._changed.clear()
                    await self._changed.wait()
                elif assignment := await self._claim():
                    self._begin(assignment)
        finally:
            await self._until_idle(grace_seconds)
            for job in self._jobs.values():
                job.stop()
            await self._until_idle(_LAST_WORDS_SECONDS)
            await self._client.close()

    async def _claim(self) -> Assignment | None:
        """Under one id until it is answered, so that one whose answer was lost is found again."""
        command_id = f"claim-{uuid.uuid4().hex}"
        while True:
            try:
                wait = 0 if self._stopping else WAIT_SECONDS
                return await self._client.claim([*self._tasks], self._name, wait, command_id)
            except Unavailable as error:
                log.warning("could not ask for work: %s", error)
                if self._stopping:
                    return None
                await asyncio.sleep(RETRY_SECONDS)

    def _begin(self, assignment: Assignment) -> None:
        job = Job(self._client, assignment, self._tasks[assignment.task])
        if self._stopping:
            job.stop()  # it is handed back, as never started
        running = asyncio.create_task(job.run())
        running.add_done_callback(self._forget)
        self._jobs[running] = job

    def _forget(self, running: asyncio.Task[None]) -> None:
        del self._jobs[running]
        self._changed.set()

    async def _until_idle(self, seconds: float) -> None:
        if self._jobs:
            await asyncio.wait(self._jobs, timeout=seconds)

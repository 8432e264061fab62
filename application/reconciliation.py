"""Use case: a person settles an unknown outcome."""

from dataclasses import dataclass
from typing import Literal

from ..domain.attempt import Attempt
from ..domain.commands import Caller
from ..domain.definition.parsing import parse_graph
from ..domain.execution import decide
from ..domain.execution.state import Execution
from ..domain.failures import storable
from ..domain.items import MAIN, Answer
from ..domain.refusals import InvalidInput, listed
from ..domain.values import Json
from .core import Core
from .executions import GetRun, load, send
from .nodes.answers import AnswerBuilder, Target
from .nodes.context import Input
from .nodes.replies import Outputs
from .nodes.schemas import ResultSchema
from .pipeline import Ticket
from .views.shapes import Run


@dataclass(frozen=True, slots=True)
class Reconcile:
    run_id: str
    attempt: int | None
    happened: bool
    reason: str
    result: Json
    output: str | None
    then: Literal["retry", "fail"] | None

    def content(self) -> Json:
        finding = [self.happened, self.reason, self.result, self.output, self.then]
        return ["reconcile", self.run_id, self.attempt, *finding]

    async def carry_out(self, core: Core, ticket: Ticket) -> Run:
        self._check()
        execution = await load(core, ticket.caller, self.run_id, whole=False)
        attempt = decide.unknown_attempt(execution, self.attempt)
        finding = await self._answer(core, execution, attempt) if self.happened else self.then
        reason, actor = storable(self.reason), ticket.caller.actor
        command = decide.Reconcile(attempt.id, finding or "fail", reason, actor)
        return await send(core, ticket, self.run_id, command)

    async def recall(self, core: Core, caller: Caller, result: str) -> Run:
        return await GetRun(result).answer(core, caller)

    def _check(self) -> None:
        if not isinstance(self.happened, bool):
            raise InvalidInput("`happened` must be True or False")
        if not isinstance(self.reason, str) or not self.reason.strip():
            raise InvalidInput("give a reason: how do you know?")
        if self.then not in (None, "retry", "fail"):
            raise InvalidInput("`then` must be 'retry' or 'fail'")
        if self.happened and self.then is not None:
            raise InvalidInput("an effect that happened is neither retried nor failed")
        if not self.happened and (self.result is not None or self.output is not None):
            raise InvalidInput("an effect that did not happen has no result")

    async def _answer(self, core: Core, execution: Execution, attempt: Attempt) -> Answer:
        """The asserted result, put through the checks that the handler's own would have met."""
        visit = execution.visits[attempt.visit]
        revision = await core.workflows.revision_of(execution.charter)
        written = parse_graph(revision.document, []).nodes[visit.node]
        node = core.catalog.find(written.type, revision.versions[visit.node])
        only_records = visit.stopping and self.result is None and self.output is None
        if only_records:
            target = Target(written.key, None, (MAIN,), ResultSchema(None))
        elif node is None:
            raise InvalidInput(
                f"this engine does not have {written.type}, so it cannot check the result;"
                " use the engine that registers it (on the command line, with --app)"
            )
        else:
            target = Target.of(written, node)
        if self.result is None and (required := target.result.required_fields):
            raise InvalidInput(f"give the result of {written.type}, with {listed(required)}")
        numbers = [(at, visit.inputs[at]) for at in visit.units[attempt.unit].positions]
        inputs = [Input(at, number, execution.items[number]) for at, number in numbers]
        builder = AnswerBuilder(target, inputs, wrote=True)
        if node is not None and node.traits.batch:
            results = [None] * len(inputs) if self.result is None else self.result
            several = isinstance(results, list)
            builder.answer_batch(
                [self._routed(each) for each in results] if several else self._routed(results)
            )
        else:
            builder.answer(0, self._routed(self.result))
        if builder.remarks.spoiled:
            raise InvalidInput(builder.remarks.spoiled.message)
        return builder.build()

    def _routed(self, result: Json) -> object:
        return result if self.output is None else Outputs({self.output: [result]})

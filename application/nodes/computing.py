"""Running a node that only rearranges items. It makes no attempt, so it costs no commit."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

from ...domain.execution.bindings import ItemBindings, Lineage
from ...domain.execution.visit import Visit
from ...domain.failures import Failure, ItemFailed, root_cause, storable
from ...domain.items import Answer
from .answers import AnswerBuilder
from .context import ComputeContext
from .replies import ActionFailed
from .station import Station


def compute_answer(
    station: Station,
    lineage: Lineage,
    visit: Visit,
    positions: list[int],
    chance: Callable[[], float],
) -> Answer:
    inputs, params, unprepared = station.prepare(lineage, visit, positions)
    bindings = partial(ItemBindings, lineage, visit)
    charter, node = lineage.execution.charter, station.node
    context = ComputeContext(charter, station.key, inputs, visit.ports, bindings, chance)
    builder = AnswerBuilder(station.target, inputs, wrote=False)
    builder.failures.update(unprepared)
    if node.traits.batch and inputs:
        try:
            builder.answer_batch(node.call(params, context))
        except Exception as error:
            builder.fail(None, _failure(error, station.key))
    elif inputs:
        for index, each in enumerate(params):
            context.turn_to(index)
            try:
                builder.answer(index, node.call(each, context))
            except Exception as error:
                builder.fail(index, _failure(error, station.key))
            if builder.remarks.spoiled:
                break
    if context.verdicts:
        labels = [condition.labels for condition in context.conditions]
        builder.remarks = replace(builder.remarks, conditions=labels, verdicts=context.verdicts)
    return builder.build()


def _failure(error: Exception, node: str) -> Failure:
    if isinstance(error, ItemFailed | ActionFailed):
        return replace(error.at(node), retryable=False)  # the same input would fail the same way
    return Failure("error", node, storable(root_cause(error)))

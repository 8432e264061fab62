"""Drawing the view of a wait."""

from ...domain.execution.decide.waits import wait_id
from ...domain.masking import masked
from ...domain.poll import Vote
from ...domain.values import copy
from ..commit import WaitRow
from .base import instant
from .shapes import Decision, Wait


def wait_view(row: WaitRow) -> Wait:
    path, node, parked = row.state
    terms, poll = parked.terms, parked.terms.poll
    view = Wait(
        id=wait_id(row.run, row.number),
        run=row.run,
        workflow=row.workflow,
        node=node,
        path=path,
        kind=terms.kind,
        title=terms.title,
        description=terms.description,
        opened_at=instant(parked.opened_at),
        deadline=None if terms.deadline is None else instant(terms.deadline),
        schema=copy(terms.schema),
        actors=list(poll.actors) if poll else [],
        roles=list(poll.roles) if poll else [],
        quorum=poll.quorum if poll else None,
        decisions=[decision_view(vote) for vote in parked.votes],
    )
    return masked(view)


def decision_view(vote: Vote) -> Decision:
    return Decision(vote.by, vote.approves, vote.reason, copy(vote.values), instant(vote.at))

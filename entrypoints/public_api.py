"""Enactor: the automation engine that a Python product embeds instead of writing its own."""

from enactor.application.access.authority import AccessRequest, Hold
from enactor.application.commit import IncompatibleDatabase, StorageError, StorageUnavailable
from enactor.application.connections.credential import Credential
from enactor.application.nodes.context import ActionContext, ComputeContext
from enactor.application.nodes.contract import Descriptor, Node
from enactor.application.nodes.declare import action, compute, trigger
from enactor.application.nodes.replies import (
    ActionFailed,
    ActionInDoubt,
    CannotTell,
    DidNotHappen,
    Happened,
    Keep,
    NewItem,
    Outputs,
    ResultUnusable,
)
from enactor.application.views.administration import Connection, Health, Key, Stats, UsageReport
from enactor.application.views.definitions import (
    Diff,
    Draft,
    Published,
    RevisionSummary,
    Validation,
    WorkflowSummary,
)
from enactor.application.views.events import EventPage, EventView
from enactor.application.views.remote import Assignment, Pulse
from enactor.application.views.shapes import (
    AttemptView,
    Emitted,
    Link,
    Run,
    RunSummary,
    Stopped,
    UnknownOutcome,
    VisitView,
    Wait,
    Withdrawal,
)
from enactor.domain.commands import Caller
from enactor.domain.failures import Failure, Remedy
from enactor.domain.items import Origin
from enactor.domain.refusals import (
    CommandIdReused,
    Conflict,
    Denied,
    EnactorError,
    InvalidDefinition,
    InvalidInput,
    LimitExceeded,
    NotFound,
    Problem,
    Unauthenticated,
    Unavailable,
)
from enactor.entrypoints.library.async_engine import AsyncEngine
from enactor.entrypoints.library.engine import Engine
from enactor.entrypoints.library.hosts import share_sqlite

__all__ = [
    "AccessRequest",
    "ActionContext",
    "ActionFailed",
    "ActionInDoubt",
    "Assignment",
    "AsyncEngine",
    "AttemptView",
    "Caller",
    "CannotTell",
    "CommandIdReused",
    "ComputeContext",
    "Conflict",
    "Connection",
    "Credential",
    "Denied",
    "Descriptor",
    "DidNotHappen",
    "Diff",
    "Draft",
    "Emitted",
    "EnactorError",
    "Engine",
    "EventPage",
    "EventView",
    "Failure",
    "Happened",
    "Health",
    "Hold",
    "IncompatibleDatabase",
    "InvalidDefinition",
    "InvalidInput",
    "Keep",
    "Key",
    "LimitExceeded",
    "Link",
    "NewItem",
    "Node",
    "NotFound",
    "Origin",
    "Outputs",
    "Problem",
    "Published",
    "Pulse",
    "Remedy",
    "ResultUnusable",
    "RevisionSummary",
    "Run",
    "RunSummary",
    "Stats",
    "Stopped",
    "StorageError",
    "StorageUnavailable",
    "Unauthenticated",
    "Unavailable",
    "UnknownOutcome",
    "UsageReport",
    "Validation",
    "VisitView",
    "Wait",
    "Withdrawal",
    "WorkflowSummary",
    "action",
    "compute",
    "share_sqlite",
    "trigger",
]

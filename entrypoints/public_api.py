"""Enactor: the automation engine that a Python product embeds instead of writing its own."""

from enactor.application.commit import IncompatibleDatabase, StorageError, StorageUnavailable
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
from enactor.application.views.shapes import (
    AttemptView,
    Draft,
    Emitted,
    Published,
    Run,
    RunSummary,
    Stopped,
    UnknownOutcome,
    VisitView,
    Wait,
    WorkflowSummary,
)
from enactor.domain.failures import Failure, Remedy
from enactor.domain.items import Origin
from enactor.domain.refusals import (
    Conflict,
    Denied,
    EnactorError,
    InvalidDefinition,
    InvalidInput,
    LimitExceeded,
    NotFound,
    Problem,
)
from enactor.entrypoints.library.async_engine import AsyncEngine
from enactor.entrypoints.library.engine import Engine
from enactor.entrypoints.library.hosts import share_sqlite

__all__ = [
    "ActionContext",
    "ActionFailed",
    "ActionInDoubt",
    "AsyncEngine",
    "AttemptView",
    "CannotTell",
    "ComputeContext",
    "Conflict",
    "Denied",
    "Descriptor",
    "DidNotHappen",
    "Draft",
    "Emitted",
    "EnactorError",
    "Engine",
    "Failure",
    "Happened",
    "IncompatibleDatabase",
    "InvalidDefinition",
    "InvalidInput",
    "Keep",
    "LimitExceeded",
    "NewItem",
    "Node",
    "NotFound",
    "Origin",
    "Outputs",
    "Problem",
    "Published",
    "Remedy",
    "ResultUnusable",
    "Run",
    "RunSummary",
    "Stopped",
    "StorageError",
    "StorageUnavailable",
    "UnknownOutcome",
    "VisitView",
    "Wait",
    "WorkflowSummary",
    "action",
    "compute",
    "share_sqlite",
    "trigger",
]

"""The Definition aggregate: one editable draft, and numbered revisions that never change."""

from dataclasses import dataclass, field, replace

from ..events import Event, event
from ..refusals import Conflict, NotFound
from ..values import JsonObject
from .revision import Revision


@event("definition.draft_saved")
class DraftSaved(Event):
    document: JsonObject
    by: str
    at: float


@event("definition.published")
class RevisionPublished(Event):
    number: int
    revision: Revision
    by: str
    at: float


@dataclass(slots=True)
class Definition:
    tenant: str
    name: str
    draft: JsonObject | None = None
    draft_version: int = 0
    revisions: list[Revision] = field(default_factory=list)
    updated_at: float = 0.0

    def copy(self) -> "Definition":
        return replace(self, revisions=list(self.revisions))

    def revision(self, number: int | None = None) -> tuple[int, Revision]:
        """That revision, or else the newest, with its number."""
        newest = len(self.revisions)
        if not newest:
            raise NotFound(f"workflow {self.name!r} has a draft, but nothing published")
        if number is not None and not 1 <= number <= newest:
            raise NotFound(f"{self.name!r} has no revision {number}; the newest is {newest}")
        return number or newest, self.revisions[(number or newest) - 1]


def decide_save_draft(
    definition: Definition, document: JsonObject, expected_version: int | None, by: str, at: float
) -> list[Event]:
    if expected_version is not None and expected_version != definition.draft_version:
        raise Conflict(
            f"the draft of {definition.name!r} is at version {definition.draft_version},"
            f" not {expected_version}: someone else has saved it since"
        )
    return [DraftSaved(document, by, at)]


def decide_publish(definition: Definition, revision: Revision, by: str, at: float) -> list[Event]:
    if definition.revisions and definition.revisions[-1].digest() == revision.digest():
        return []
    return [RevisionPublished(len(definition.revisions) + 1, revision, by, at)]


def evolve(definition: Definition, happened: Event) -> None:
    match happened:
        case DraftSaved():
            definition.draft = happened.document
            definition.draft_version += 1
        case RevisionPublished():
            # The draft follows what is published, unless it holds someone's unpublished edits.
            published = definition.revisions[-1].document if definition.revisions else None
            if definition.draft in (None, published):
                definition.draft = happened.revision.document
                definition.draft_version += 1
            definition.revisions.append(happened.revision)
        case _:
            raise TypeError(f"{happened.stored_name} is not an event of a definition")
    definition.updated_at = happened.at

"""A definition that passed validation, frozen together with the node versions it runs on."""

from dataclasses import dataclass

from ..commands import fingerprint
from ..refusals import InvalidInput, listed, unknown
from ..values import JsonObject


@dataclass(frozen=True, slots=True)
class Revision:
    document: JsonObject
    versions: dict[str, int]  # by node key, in written order
    needs: list[str]  # `type@version`, for each type that a worker must have
    triggers: list[str]

    def digest(self) -> str:
        # The order of the nodes is content here, since it orders the output.
        return fingerprint([self.document, list(self.versions.items())])

    def trigger_named(self, name: str | None) -> str:
        if name is None and len(self.triggers) > 1:
            raise InvalidInput(f"say which trigger to start from: {listed(self.triggers)}")
        if name is not None and name not in self.triggers:
            raise InvalidInput(unknown("trigger", name, self.triggers))
        return name or self.triggers[0]

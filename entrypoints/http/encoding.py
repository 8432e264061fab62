"""Views as JSON text, in exactly the shape of `View.to_dict()`."""

import msgspec

from ...application.views.base import as_json


def encode(view: object) -> bytes:
    return msgspec.json.encode(as_json(view))

"""Parse a request's JSON body, unless it is so large or deep that it would crash the worker."""

import json
from typing import Any

from flask.json.provider import DefaultJSONProvider
from werkzeug.exceptions import BadRequest, RequestEntityTooLarge

from metricspace.server.access import MAX_JSON_BYTES
from metricspace.server.json_depth import DEEPEST, is_too_deep


class BoundedJSON(DefaultJSONProvider):
    def loads(self, s: str | bytes, **kwargs: Any) -> Any:
        # An InputError is a ValueError, which Flask would take for JSON that is not valid.
        if len(s) > MAX_JSON_BYTES:  # under another content type, it had an upload's limit
            raise RequestEntityTooLarge
        text = s if isinstance(s, str) else s.decode(json.detect_encoding(s))
        if is_too_deep(text.encode()):
            raise BadRequest(f"The request's JSON is nested more than {DEEPEST} deep.")
        return super().loads(text, **kwargs)

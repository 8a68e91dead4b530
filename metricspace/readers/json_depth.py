"""How deeply a JSON text is nested, told without parsing it."""

import numpy as np

# Far deeper than any table or request, and far from where Python's own recursion gives out.
DEEPEST = 100

_OTHER_BYTES = bytes(set(range(256)) - set(b'"[]{}'))
_STEPS = np.zeros(256, dtype=np.int8)
_STEPS[list(b"[{")], _STEPS[list(b"]}")] = 1, -1


def is_too_deep(text: bytes) -> bool:
    """Whether arrays and objects are nested more than `DEEPEST` deep. `text` is UTF-8."""
    if b"\\" in text:
        text = text.replace(b"\\\\", b"").replace(b'\\"', b"")
    # Most strings hold no bracket, and so go here.
    marks = np.frombuffer(text.translate(None, _OTHER_BYTES).replace(b'""', b""), np.uint8)
    is_in_string = np.logical_xor.accumulate(marks == ord('"'))
    return bool(_STEPS[marks[~is_in_string]].cumsum(dtype=np.int32).max(initial=0) > DEEPEST)

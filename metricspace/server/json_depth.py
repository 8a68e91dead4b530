"""Measure how deeply a JSON text in UTF-8 is nested, without parsing it."""

import numpy as np
from numpy.typing import NDArray

# Far deeper than any request, and far below Python's recursion limit.
DEEPEST = 100

_OTHER_BYTES = bytes(set(range(256)) - set(b'"[]{}'))
_STEPS = np.zeros(256, dtype=np.int8)
_STEPS[list(b"[{")], _STEPS[list(b"]}")] = 1, -1


def is_too_deep(text: bytes) -> bool:
    """Whether arrays and objects are nested more than `DEEPEST` deep."""
    # Strings without a bracket, which are most of them, are removed here.
    marks = _without_escapes(text).translate(None, _OTHER_BYTES).replace(b'""', b"")
    if len(marks) <= DEEPEST:
        return False
    return bool(_depths(np.frombuffer(marks, np.uint8)).max() > DEEPEST)


def _without_escapes(text: bytes) -> bytes:
    return text.replace(b"\\\\", b"..").replace(b'\\"', b"..") if b"\\" in text else text


def _depths(codes: NDArray[np.uint8]) -> NDArray[np.int32]:
    """Count the brackets that are open after each byte; 0 inside a string."""
    is_outside = ~np.logical_xor.accumulate(codes == ord('"'))
    return (_STEPS[codes] * is_outside).cumsum(dtype=np.int32) * is_outside

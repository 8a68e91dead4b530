"""Validate users' names, which may hold anything, and make ids that are safe in a path or URL."""

import hashlib
import itertools
import re
import unicodedata
from collections.abc import Container

from metricspace.errors import InputError

MAX_NAME_LENGTH = 500
MAX_NOTE_LENGTH = 10_000

_CONTROL_CHARACTERS = re.compile(r"[\x00-\x1f\x7f-\x9f]+")
_RESERVED_IDS = {"all"}  # the selectors' word for the bundled problems together


def checked_name(text: str, what: str = "name") -> str:
    """Make a name one line of text, and refuse one that is empty or too long."""
    name = _bounded(_CONTROL_CHARACTERS.sub(" ", text), what, MAX_NAME_LENGTH)
    if not name:
        raise InputError(f"The {what} is empty.")
    return name


def checked_note(text: str) -> str:
    return _bounded(text, "note", MAX_NOTE_LENGTH)


def same_name(one: str, other: str) -> bool:
    return _folded(one) == _folded(other)


def new_problem_id(name: str, taken: Container[str] = ()) -> str:
    """Make a free, readable id of ASCII letters, digits, hyphens and underscores."""
    plain = unicodedata.normalize("NFKD", name).encode("ascii", "ignore").decode().lower()
    stem = re.sub(r"[^a-z0-9_]+", "-", plain)[:60].strip("-")
    stem = stem or f"problem-{hashlib.sha256(name.encode(errors='replace')).hexdigest()[:6]}"
    candidates = itertools.chain([stem], (f"{stem}-{n}" for n in itertools.count(2)))
    return next(each for each in candidates if each not in taken and each not in _RESERVED_IDS)


def _folded(name: str) -> str:
    return unicodedata.normalize("NFC", _CONTROL_CHARACTERS.sub(" ", name)).strip().casefold()


def _bounded(text: str, what: str, limit: int) -> str:
    if len(text) > limit:
        raise InputError(f"The {what} has {len(text):,} characters. The limit is {limit:,}.")
    return text.encode(errors="replace").decode().strip()  # half a surrogate pair is not UTF-8

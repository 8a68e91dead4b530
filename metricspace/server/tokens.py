"""The tokens kept in the workspace: the owner's, and named ones, of which only a hash is stored."""

import hashlib
import json
import re
import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass
from datetime import UTC, datetime
from pathlib import Path

from filelock import FileLock

from metricspace.disk import make_folder, replacing, storage_errors
from metricspace.errors import ConflictError, InputError, NotFoundError, StorageError
from metricspace.server.settings import Settings

TOKENS_FILE = "tokens.json"
FORMAT = 1
OWNER = "owner"


@dataclass(frozen=True)
class NamedToken:
    name: str
    digest: str
    view_only: bool = False
    created: str = ""


def digest_of(token: str) -> str:
    return hashlib.sha256(token.encode(errors="replace")).hexdigest()


def owner_token(settings: Settings) -> str:
    """Give METRICSPACE_TOKEN, or else a token that is created on first use and stored."""
    if settings.token:
        return settings.token.get_secret_value()
    try:
        return kept_secret(settings.workspace, "owner-token")
    except StorageError as error:
        raise StorageError(
            f"{error} No token can be stored there, so set METRICSPACE_TOKEN."
        ) from None


def kept_secret(workspace: Path, name: str) -> str:
    """Read the secret of this name, or make it. All workers share it, across restarts."""
    path = workspace / name

    def stored() -> str:
        return path.read_text().strip() if path.exists() else ""

    with storage_errors(workspace, "written"):
        if not stored():
            with _lock(workspace):
                if not stored():
                    with replacing(path) as draft:
                        draft.write_text(_new_token() + "\n")
        return stored()


def named_tokens(workspace: Path) -> list[NamedToken]:
    path = workspace / TOKENS_FILE
    try:
        with storage_errors(workspace, "read"):
            entries = json.loads(path.read_bytes())["tokens"] if path.exists() else []
        return [NamedToken(**entry) for entry in entries]
    except (ValueError, KeyError, TypeError):
        raise StorageError(f"{path} is damaged. Delete it and make the tokens again.") from None


def create_token(workspace: Path, name: str, *, view_only: bool = False) -> str:
    """Create and return a named token. Only its hash is stored."""
    if not re.fullmatch(r"\w[\w.@+-]{0,63}", name):
        raise InputError("A token's name is one word of up to 64 letters, digits and . _ @ + -")
    token = _new_token()
    with _editing(workspace) as tokens:
        if name.casefold() in {OWNER, "local", *(each.name.casefold() for each in tokens)}:
            raise ConflictError(f'The name "{name}" is taken.')
        created = datetime.now(UTC).date().isoformat()
        tokens.append(NamedToken(name, digest_of(token), view_only, created))
    return token


def revoke_token(workspace: Path, name: str) -> None:
    with _editing(workspace) as tokens:
        others = [token for token in tokens if token.name.casefold() != name.casefold()]
        if others == tokens:
            raise NotFoundError(f'There is no token "{name}". See: metricspace token list')
        tokens[:] = others


def _new_token() -> str:
    return secrets.token_hex(24)


def _lock(workspace: Path) -> FileLock:
    return FileLock(make_folder(workspace) / "tokens.lock")


@contextmanager
def _editing(workspace: Path) -> Iterator[list[NamedToken]]:
    """Yield the list of tokens under a lock, and store it afterwards."""
    with storage_errors(workspace, "written"), _lock(workspace):
        tokens = named_tokens(workspace)
        yield tokens
        content = {"format": FORMAT, "tokens": [asdict(token) for token in tokens]}
        with replacing(workspace / TOKENS_FILE) as draft:
            draft.write_text(json.dumps(content, indent=2))

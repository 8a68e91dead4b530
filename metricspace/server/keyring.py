"""Identify the user of a token or a session cookie, and rate-limit wrong guesses."""

import hmac
import logging
import secrets
import threading
import time
from collections.abc import Callable

from metricspace.errors import BusyError, StorageError
from metricspace.problems.records import User
from metricspace.server import tokens
from metricspace.server.settings import Settings

log = logging.getLogger(__name__)

MAX_FAILURES = 10
FAILURE_SECONDS = 60


class Keyring:
    """The valid tokens. They are read at each request, so revoking one reaches every worker."""

    def __init__(self, settings: Settings) -> None:
        self._workspace = settings.workspace
        self._owner: list[tokens.NamedToken] = []
        self._session_key = ""
        if settings.needs_token:
            digest = tokens.digest_of(tokens.owner_token(settings))
            self._owner = [tokens.NamedToken(tokens.OWNER, digest)]
            try:
                self._session_key = tokens.kept_secret(settings.workspace, "session-key")
            except StorageError as error:
                log.warning("Session cookies are derived from the token alone. %s", error)
        # Browsers send a cookie to every port of a host, so each workspace has its own.
        self.cookie_name = f"metricspace-{tokens.digest_of(str(settings.workspace))[:8]}"
        self._sign_ins, self._bearers = Failures(), Failures()

    def sign_in(self, token: str, address: str) -> tuple[User, str] | None:
        """Give the token's user and a session cookie, or None if the token is wrong."""
        self._sign_ins.refuse_if_many(address)
        if user := self._holder(tokens.digest_of(token), lambda digest: digest):
            return user, self._session(tokens.digest_of(token))
        self._sign_ins.add(address, secrets.token_hex(8))
        return None

    def user_of_token(self, token: str, address: str) -> User | None:
        self._bearers.refuse_if_many(address)
        user = self._holder(tokens.digest_of(token), lambda digest: digest)
        if user is None:
            # A script that repeats one revoked token is not guessing, and locks nobody out.
            self._bearers.add(address, tokens.digest_of(token))
        return user

    def user_of_session(self, cookie: str) -> User | None:
        return self._holder(cookie, self._session)

    def _session(self, digest: str) -> str:
        return hmac.new(self._session_key.encode(), digest.encode(), "sha256").hexdigest()

    def _holder(self, proof: str, expected_from: Callable[[str], str]) -> User | None:
        """Find the user for whose token's digest `expected_from` gives `proof`."""
        given = proof.encode(errors="replace")
        for token in [*self._owner, *tokens.named_tokens(self._workspace)]:
            if hmac.compare_digest(given, expected_from(token.digest).encode()):
                return User(token.name, token.view_only)
        return None


class Failures:
    """Counts each address's distinct wrong tokens in the last minute, in this worker."""

    def __init__(self) -> None:
        self._times: dict[tuple[str, str], float] = {}
        self._lock = threading.Lock()

    def add(self, address: str, attempt: str) -> None:
        with self._lock:
            self._times[address, attempt] = time.monotonic()

    def refuse_if_many(self, address: str) -> None:
        with self._lock:
            since = time.monotonic() - FAILURE_SECONDS
            self._times = {key: when for key, when in self._times.items() if when > since}
            if sum(sender == address for sender, _ in self._times) >= MAX_FAILURES:
                raise BusyError("Too many wrong tokens. Wait a minute, then try again.")

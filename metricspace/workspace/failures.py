"""Turn any exception into a message for the user."""

import logging
import secrets

from metricspace.disk import is_disk_full
from metricspace.errors import MetricSpaceError

log = logging.getLogger(__name__)


def user_message(error: BaseException) -> str:
    """Give an expected error's message. Log any other, and give an id that finds it in the log."""
    if isinstance(error, MetricSpaceError):
        return str(error)
    if is_disk_full(error):
        return "The server's disk is full. Nothing was changed."
    error_id = secrets.token_hex(4)
    log.error("Unexpected error %s", error_id, exc_info=error)
    return f"Something went wrong. The server's log has the details under error {error_id}."

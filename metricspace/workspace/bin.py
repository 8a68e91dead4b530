"""Empty the bin, and remove the other copies of what was in it."""

from datetime import datetime

from metricspace.workspace.adding.staging import discard_older
from metricspace.workspace.explorer import Explorer


def empty_bin(explorer: Explorer) -> None:
    """Erase the bin's problems and models, the cached results, and files staged before them."""
    entries = explorer.catalog.bin_entries()
    explorer.catalog.empty_bin()
    # Neither a cached result nor a staged file says which problem it belongs to.
    if explorer.cache:
        explorer.cache.clear()
    if entries:
        last_deletion = datetime.fromisoformat(entries[0].binned_at).timestamp()
        discard_older(explorer, last_deletion + 1)  # that time is rounded down to a second

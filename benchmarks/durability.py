"""Kill a migration, a rescoring and a server taking uploads at random moments, and count the harm.

python -m benchmarks.durability [KILLS_OF_EACH]
"""

import sys
import tempfile
from pathlib import Path

from tests.durability import interrupted
from tests.durability.uploads import kill_during_uploads
from tests.live_server import GUNICORN


def during_change(kill_during, folder, kills):
    outcomes = kill_during(folder, kills)
    counts = {
        "Left wholly as before": outcomes[interrupted.UNDONE],
        "Left wholly as after": outcomes[interrupted.DONE],
    }
    return counts, {"Left in any other state": outcomes[interrupted.DAMAGED]}


def during_uploads(folder, kills):
    crashes = kill_during_uploads(folder / "workspace", GUNICORN, kills, clients=8)
    stored = set(crashes.stored)
    counts = {
        "Uploads acknowledged": len(crashes.acknowledged),
        "Models stored, each checked to be whole": len(stored),
        "Leftover files after the kills": crashes.left_by_kills,
    }
    faults = {
        "Acknowledged but lost": len(crashes.acknowledged - stored),
        "Stored twice": len(crashes.stored) - len(stored),
        "Leftover files after the restarts": crashes.left_after_restarts,
    }
    return counts, faults


def report(title, counts, faults):
    """Print the figures, and return whether any is a fault."""
    print(title)
    for label, count in (counts | faults).items():
        print(f"  {label:42}{count:6,}", flush=True)
    return any(faults.values())


def main(kills: int = 50) -> None:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        failed = report(
            f"{kills} kills during the migration from format 1",
            *during_change(interrupted.kill_during_migration, folder, kills),
        )
        failed |= report(
            f"{kills} kills during a rescoring",
            *during_change(interrupted.kill_during_rescoring, folder, kills),
        )
        failed |= report(
            f"{kills} kills of a two-worker server during uploads", *during_uploads(folder, kills)
        )
    sys.exit(failed)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))

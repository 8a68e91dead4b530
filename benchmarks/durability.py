"""Kill a two-worker server at random moments during uploads, and count what was lost.

python -m benchmarks.durability [ROUNDS]
"""

import sys
import tempfile
from pathlib import Path

from tests.durability.uploads import kill_during_uploads
from tests.live_server import GUNICORN


def main(rounds: int = 50) -> None:
    with tempfile.TemporaryDirectory() as folder:
        crashes = kill_during_uploads(Path(folder, "workspace"), GUNICORN, rounds, clients=8)
    stored = set(crashes.stored)
    faults = {
        "Acknowledged but lost": len(crashes.acknowledged - stored),
        "Stored twice": len(crashes.stored) - len(stored),
        "Leftover files after the restarts": crashes.left_after_restarts,
    }
    counts = {
        "Kills": rounds,
        "Uploads acknowledged": len(crashes.acknowledged),
        "Models stored, each checked to be whole": len(stored),
        "Leftover files after the kills": crashes.left_by_kills,
    }
    for label, count in (counts | faults).items():
        print(f"{label:42}{count:6,}")
    sys.exit(any(faults.values()))


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))

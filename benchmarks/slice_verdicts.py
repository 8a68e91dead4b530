"""How often a slice is wrongly called worse, and a weak one is found:
python -m benchmarks.slice_verdicts [TRIALS]"""

import logging
import sys

from tests.sliced import QUICK, claims_anything, equal_slices, names_the_pair, planted_pair

SLOW = ("ECE", "MCB", "APR")  # few rows bias them, and each takes a bootstrap of its own
CASES = {
    "600 rows, in slices of 10 to 300": (QUICK, {}),
    "3% positive, of 2,000 rows": (QUICK, {"rows": 2000, "rate": 0.03}),
    "A model that hardly errs": (QUICK, {"gap": 4}),
    "80 groups that differ": (QUICK, {"rows": 1000, "groups": 80}),
    "Log-normal weights": (QUICK, {"weighted": True}),
    "Slices differ in positive rate": (("AUC", "REC", "SPC"), {"rows": 1000, "tilt": 0.7}),
    "Two models, one better everywhere": (("AUC", "ACC"), {"models": 2, "rows": 1000}),
    "ECE, MCB and APR": (SLOW, {"rows": 400}),
}


def main(trials: int) -> None:
    logging.disable(logging.WARNING)
    for name, (metrics, how) in CASES.items():
        count = trials // 6 if metrics is SLOW else trials
        results = (equal_slices(seed, **how).slices(metrics=metrics) for seed in range(count))
        wrong = sum(map(claims_anything, results))
        print(
            f"{name:<36} wrong in {wrong} of {count}, {wrong / count:.1%} (at most 5%)", flush=True
        )
    count = trials // 6
    found = sum(names_the_pair(planted_pair(seed).slices(metrics="AUC")) for seed in range(count))
    print(f"{'A planted pair':<36} named first in {found} of {count}")


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 100)

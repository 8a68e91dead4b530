"""Made-up problems with columns to slice by, in which it is known whether any slice is worse."""

import numpy as np

from metricspace import evaluate
from metricspace.tasks.calibration import sigmoid

QUICK = ("AUC", "ACC", "REC", "PRE", "MXE")


def equal_slices(seed, rows=600, rate=0.3, gap=1.5, models=1, groups=0, weighted=False, tilt=0.0):
    """No slice is worse. Sizes fall off to a few rows. `tilt` varies the share of positives, which
    leaves AUC, REC and SPC as they are. A later model is a little better everywhere."""
    random = np.random.default_rng(seed)
    unit = random.integers(groups, size=rows) if groups else np.arange(rows)
    shares = 0.5 ** np.arange(1, 7)
    site = random.choice(6, rows, p=shares / shares.sum())[unit]
    columns = {"site": site, "sex": random.choice(["f", "m"], rows)}
    labels = random.random(rows) < sigmoid(np.log(rate / (1 - rate)) + tilt * (1 - site))
    labels[:2] = True, False
    margins = (labels - 0.5) * (gap + bool(groups) * random.normal(size=rows)[unit])
    scores = {
        f"model {n}": sigmoid(np.log(rate / (1 - rate)) + gap * (margins + noise))
        for n in range(models)
        for noise in [0.85**n * random.normal(size=rows)]
    }
    more = {"groups": unit} if groups else {}
    more |= {"sample_weight": random.lognormal(size=rows)} if weighted else {}
    return evaluate(labels, scores, columns=columns, **more)


def planted_pair(seed, rows=8000, columns=6):
    """Where c0 is "a" and c1 is "b", a sixteenth of the rows, the model only guesses."""
    random = np.random.default_rng(seed)
    table = {f"c{n}": random.choice(list("abcd"), rows) for n in range(columns)}
    labels = random.random(rows) < 0.3
    is_weak = (table["c0"] == "a") & (table["c1"] == "b")
    scores = sigmoid(random.normal(size=rows) + np.where(is_weak, 0, 2) * (labels - 0.5))
    return evaluate(labels, scores, columns=table)


def claims_anything(result):
    return " is significantly worse for " in result.summary or "yet loses to it" in result.summary


def names_the_pair(result):
    return "is significantly worse for c0 = a & c1 = b (" in result.summary

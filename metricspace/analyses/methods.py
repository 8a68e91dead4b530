"""Which models are runs of one method: those of one learner that differ only by their seed."""

import json
import re
from collections import defaultdict
from typing import Any

import pandas as pd

from metricspace.analyses.memo import per_problem
from metricspace.problems.problem_data import ProblemData
from metricspace.problems.records import NewModel

# What was measured of a model is stored with its parameters, and is no setting.
MEASURED = ("fit_seconds", "predict_seconds", "size_bytes")
_SEED = re.compile(r"(.*[_. ])?(seed|random_state)", re.IGNORECASE)


@per_problem
def methods(data: ProblemData) -> dict[str, list[str]]:
    """Give the ids of each method's runs, by the method's name. See `find_methods`."""
    return find_methods(data.table.models)


def find_methods(models: pd.DataFrame) -> dict[str, list[str]]:
    """List the methods that were run with two or more seeds.

    A method is named after its learner. If the learner has other settings too, those that differ
    follow, as in "forest, depth=3".
    """
    by_name = {}
    for learner, own in models[models["learner"] != NewModel.learner].groupby("learner"):
        runs: dict[str, dict[str, str]] = defaultdict(dict)
        for model_id, params, calibration in own[["params", "calibration"]].itertuples():
            settings, seed = _settings_and_seed(json.loads(params))
            if calibration != "none":
                settings["calibration"] = calibration
            runs[json.dumps(settings, sort_keys=True)][model_id] = seed
        seeded = {key: each for key, each in runs.items() if _differ_by_seed(list(each.values()))}
        everyone = list(map(json.loads, runs)) if seeded else []
        for key, each in seeded.items():
            differing = [
                f"{name}={value}"
                for name, value in json.loads(key).items()
                if any(other.get(name) != value for other in everyone)
            ]
            by_name[", ".join([str(learner), *differing])] = list(each)
    return by_name


def _settings_and_seed(params: dict[str, Any]) -> tuple[dict[str, Any], str]:
    seeds = {key: value for key, value in params.items() if _SEED.fullmatch(key)}
    settings = {key: value for key, value in params.items() if key not in (*seeds, *MEASURED)}
    return settings, json.dumps(seeds, sort_keys=True) if seeds else ""


def _differ_by_seed(seeds: list[str]) -> bool:
    """Two models with the same seed must differ by something that was not recorded."""
    return len(seeds) > 1 and all(seeds) and len(set(seeds)) == len(seeds)

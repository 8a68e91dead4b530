"""How close is a binary model to its own best calibration and threshold?

Both shares compare a model with its own ranking at its best, so they depend neither on how hard
the problem is nor on the threshold that the problem was given:

- In calibration: its Brier skill, over that of the best monotone recalibration.
- At the threshold: Youden's J where its probability passes the prevalence, over J at the best
  threshold. A calibrated model has its best J there.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from metricspace.analyses.calibrated import ENOUGH_RARE_ROWS, ENOUGH_ROWS
from metricspace.analyses.predictions import predictions_if_any
from metricspace.metrics.curves import BINS, CurveSummary
from metricspace.metrics.decisions import confusion, distinct_thresholds
from metricspace.metrics.ranking import Rules
from metricspace.metrics.rows import Rows
from metricspace.metrics.scoring import score_models
from metricspace.metrics.standard import STANDARD
from metricspace.problems.problem_data import ProblemData
from metricspace.space.model_map import outline
from metricspace.stats.bootstrap import draw
from metricspace.wording import number

LEAST_AUC = 0.55  # below it, a study's model has too little ranking to take a share of
MISCALIBRATED = 0.9  # a model that attains less counts as having a fault
SQUEEZED = 1.25  # the slope of the labels on the probabilities
METHOD = (
    "X axis: the model's Brier skill, as a share of that of its best monotone recalibration. "
    "Y axis: Youden's J (recall minus false positive rate) with the threshold at the prevalence, "
    "as a share of J at the best threshold. A share below 0 is drawn at 0. The "
    "best is found in hindsight, so on few rows even a calibrated model falls short of 100%. A "
    "region holds three quarters of a learner's uncalibrated models in the bundled study. The "
    "regions overlap too much to tell a model's learner."
)


@dataclass(frozen=True)
class Attained:
    calibration: float
    threshold: float
    fault: str  # how its probabilities err, if they do

    @classmethod
    @np.errstate(divide="ignore", invalid="ignore")
    def of(
        cls,
        rate: float,
        brier: float,
        miscalibration: float,
        mean: float,
        variance: float,
        youden: float,
    ) -> "Attained":
        """Derive the shares and the fault from two scores and the probabilities' moments."""
        skill, bias = rate * (1 - rate) - brier, mean - rate
        slope = np.divide(skill + variance + bias**2, 2 * variance)
        if slope > SQUEEZED and bias * (0.5 - rate) >= 0:
            fault = "squeezed toward 0.5"
        elif bias**2 > (slope - 1) ** 2 * variance:
            fault = "too high" if bias > 0 else "too low"
        else:
            fault = "underconfident" if slope > 1 else "overconfident"
        shares = np.clip([np.divide(skill, skill + miscalibration), youden], 0, 1)
        return cls(float(shares[0]), float(shares[1]), fault)


def from_predictions(rows: Rows, probabilities: NDArray) -> Attained:
    weights, rate = rows.relative_weights, rows.size.positive_rate
    metrics = STANDARD.select(["BRI", "MCB"])
    brier, miscalibration = score_models(rows, probabilities[None], metrics, Rules()).values[0]
    counts = confusion(rows, probabilities, np.append(rate, distinct_thresholds(probabilities)))
    youden = counts.tp / counts.positives - counts.fp / counts.negatives
    mean = float(np.average(probabilities, weights=weights))
    variance = float(np.average((probabilities - mean) ** 2, weights=weights))
    share = youden[0] / max(youden.max(), 1e-12)
    return Attained.of(rate, brier, miscalibration, mean, variance, share)


def from_summary(curves: CurveSummary, brier: float, miscalibration: float, mae: float) -> Attained:
    """Do as `from_predictions` for a model of which only scores and curves are stored."""
    rate, rows = curves.positive_rate, curves.bin_rows
    mean = float(rows @ curves.bin_means / rows.sum())
    # Within the bin that holds the prevalence, the scores follow the power law that has its mean.
    place, within = divmod(rate * BINS, 1)
    centre = min(max(curves.bin_means[int(place)] * BINS - place, 0.01), 0.99)
    above = rows[int(place) + 1 :].sum() + rows[int(place)] * (
        1 - within ** (centre / (1 - centre))
    )
    youden = curves.hits / curves.hits[-1] - curves.misses / curves.misses[-1]
    share = np.interp(above, curves.hits + curves.misses, youden) / max(youden.max(), 1e-12)
    return Attained.of(rate, brier, miscalibration, mean, brier - mae + mean - mean**2, share)


def place_models(data: ProblemData, model_ids: Sequence[str]) -> pd.DataFrame:
    """Give each model's `auc`, its shares `x` and `y`, and its `state`, which is a few words.

    Where calibration clearly helps, `fault` says why, and `to_x` and `to_y` are where it leads.
    """
    columns = ["auc", "x", "y", "to_x", "to_y", "fault", "state"]
    table = pd.DataFrame([_place(data, key) for key in model_ids], list(model_ids), columns)
    return table.astype(dict.fromkeys(columns[:5], np.float64))


def _place(data: ProblemData, model_id: str) -> dict[str, object]:
    known: dict[str, object] = {"auc": data.table.test.at[model_id, "AUC"], "fault": ""}
    if (predictions := predictions_if_any(data, model_id)) is None:
        return known | {"state": "cannot be placed without its predictions"}
    rows = predictions.test.sample(predictions.test.enough(ENOUGH_ROWS, ENOUGH_RARE_ROWS))
    ranking = draw(predictions.test, [predictions.model(0, predictions.test)], [STANDARD["AUC"]])[
        0, 0
    ]
    if not ranking.interval().low > 0.5:
        return known | {"state": "does not rank the rows significantly better than chance"}
    model = predictions.model(0, rows)
    calibrator, calibrated = data.problem.task.choose_calibrator(
        rows, model.scores, model.is_probability
    )
    after = from_predictions(rows, calibrated)
    if not model.is_probability:
        state = "gives no probabilities, so it is placed as it would be after calibration"
        return known | {"x": after.calibration, "y": after.threshold, "state": state}
    now = from_predictions(rows, model.scores)
    place = known | {"x": now.calibration, "y": now.threshold}
    if calibrator is None:
        return place | {"state": "shows no clear gain from calibration"}
    place |= {"to_x": after.calibration, "to_y": after.threshold}
    if now.calibration >= MISCALIBRATED:
        return place | {"state": "would gain a little from calibration"}
    return place | {"fault": now.fault, "state": f"gives probabilities that are {now.fault}"}


@lru_cache(maxsize=1)
def study_models(study: tuple[ProblemData, ...]) -> pd.DataFrame:
    """Place the study's uncalibrated models, and mark those that Platt scaling `repaired`, which
    is to close at least half of the gap in calibration."""
    tables = []
    for data in study:
        models, test = data.table.models, data.table.test
        rate = data.problem.sizes["test"].positive_rate
        skill = rate * (1 - rate) - test["BRI"]
        platt = models.loc[models["calibration"] == "platt", "parent"]
        after = (skill / (skill + test["MCB"]))[platt.index].clip(0, 1).set_axis(platt)
        is_raw = (models["origin"] == "study") & (models["calibration"] == "none")
        own = test.loc[is_raw & (test["AUC"] >= LEAST_AUC), ["BRI", "MCB", "MAE"]].dropna()
        places = [
            vars(from_summary(data.binary_curves(key), *scores))
            for key, *scores in own.itertuples()
        ]
        table = pd.DataFrame(places, own.index).assign(learner=models["learner"])
        repaired = 1 - after.reindex(own.index) <= (1 - table["calibration"]) / 2
        tables.append(table.assign(problem=data.problem.id, repaired=repaired))
    return pd.concat(tables)


@lru_cache(maxsize=1)
def learner_regions(study: tuple[ProblemData, ...]) -> dict[str, NDArray]:
    by_learner = study_models(study).groupby("learner")[["calibration", "threshold"]]
    return {str(key): outline(own.dropna().to_numpy(), 0.75) for key, own in by_learner}


def repair_rates(models: pd.DataFrame) -> pd.Series:
    """Give, by fault, the share of a study's miscalibrated models that Platt scaling repaired."""
    return models[models["calibration"] < MISCALIBRATED].groupby("fault")["repaired"].mean()


def remark(model: pd.Series, study: tuple[ProblemData, ...]) -> str:
    """Say what a model's place implies. It names no learner: on held-out problems the nearest
    region gave the right one too seldom (benchmarks/likeness.py)."""
    sentence = f"“{model['name']}” (ROC AUC {number(model['auc'])}) {model['state']}."
    if not model["fault"]:
        return sentence
    rate = repair_rates(study_models(study)).get(model["fault"], np.nan)
    if np.isnan(rate):
        return sentence
    return f"{sentence} Platt scaling repaired {rate:.0%} of such models in the study."

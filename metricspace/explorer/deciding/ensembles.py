"""How much better is a mix of these models? Start the search, read its result, and keep it."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from metricspace.catalog.records import Predictions, problem_of
from metricspace.errors import InputError, NotFoundError, StorageError, UnavailableError
from metricspace.explorer.deciding.mixing import Gain, Mix, mix, mixed_predictions
from metricspace.explorer.downloads import rows_with_scores
from metricspace.explorer.explorer import Explorer, cached
from metricspace.explorer.exploring.model_map import ModelMap
from metricspace.explorer.exploring.placement import map_around
from metricspace.explorer.jobs import Report, job_status, start_job
from metricspace.explorer.lineups import Lineup, line_up, models_of_one_problem
from metricspace.explorer.new_models import scored_model
from metricspace.explorer.populations import population
from metricspace.explorer.selection import Selection, selected_metrics
from metricspace.metrics.scoring import score_models
from metricspace.space.ensemble import LIBRARY
from metricspace.space.scaling import scale

JOB_KIND = "ensemble"
LEARNER = "Ensemble"
MIX = "mix"  # stands in for the id of a mix that is not stored


@dataclass(frozen=True)
class Mixed:
    """A finished search."""

    mix: Mix
    scores: Mapping[str, float]  # on all the test rows, by the metrics of the map
    members: pd.DataFrame  # by model id, heaviest first: name, learner, weight
    names: Mapping[str, str]  # of every candidate

    @property
    def problem(self) -> str:
        return problem_of(self.mix.candidates[0])

    @property
    def steps(self) -> pd.DataFrame:
        columns = {"validation": self.mix.validation, "test": self.mix.test}
        return pd.DataFrame(columns).rename_axis("step").reset_index()


@cached
def candidates(
    explorer: Explorer, selection: Selection, metric_id: str, chosen: tuple[str, ...] = ()
) -> pd.DataFrame:
    """By model id, best first: name, learner, guest, and the validation and test score.

    With none chosen: the selected members whose predictions are at hand, and all uploads.
    """
    problem = explorer.catalog.problem(selection.problem)
    (metric,) = explorer.registry.select([metric_id])
    if problem.origin == "table":
        explorer.rows(problem.id)  # says what a score table lacks
    if any(model.problem != problem.id for model in models_of_one_problem(explorer, chosen)):
        raise InputError(f"The candidates must be models of “{problem.name}”.")
    everyone = population(explorer, problem, [metric], selection.calibration, chosen)
    table = everyone.models.assign(
        guest=~everyone.members & (everyone.models["origin"] == "upload"),
        validation=everyone.validation[metric.id],
        test=everyone.test[metric.id],
    )
    if chosen:
        table = table.loc[list(chosen)]
    else:
        selected = everyone.of_learners(selection.learners) | table["guest"]
        table = table[selected & table["has_predictions"]]
    table = table.sort_values("validation", ascending=not metric.higher_is_better, kind="stable")
    # Selection would never look at the rest, so their predictions need not be read.
    table = table[(np.arange(len(table)) < LIBRARY) | table["validation"].isna() | table["guest"]]
    if len(table) < 2:
        raise UnavailableError(
            f"A mix needs at least two models with predictions, not {len(table)}. Choose more, "
            "or add some on the Upload page."
        )
    return table[["name", "learner", "guest", "validation", "test"]]


def newest_upload(explorer: Explorer, table: pd.DataFrame) -> str:
    """Of the `candidates` that were uploaded to a study, the last; or nothing."""
    added = explorer.catalog.table(problem_of(table.index[0])).models.index
    return next(iter(added[added.isin(table.index[table["guest"]])][-1:]), "")


def outlook(explorer: Explorer, table: pd.DataFrame, metric_id: str) -> str:
    """What there is to beat, from a table of `candidates`."""
    sentences = [f"Run ensemble selection to see what a mix of these {len(table)} models gains."]
    if table["validation"].notna().any():
        best = table.iloc[0]
        sentences.append(
            f"The best alone, “{best['name']}”, has a test {metric_id} of {best['test']:.4f}."
        )
    stored = explorer.catalog.table(problem_of(table.index[0]))
    for model_id, params in stored.models.query("origin == 'ensemble' and learner == 'ENS-SEL'")[
        "params"
    ].items():
        if json.loads(params)["metric"] == metric_id:
            score = stored.test.at[model_id, metric_id]
            sentences.append(f"The study's mix from its whole library has {score:.4f}.")
    return " ".join(sentences)


def start_mix(
    explorer: Explorer, model_ids: Sequence[str], metric_id: str, in_question: str = ""
) -> str:
    """Returns a job's id. It mixes both with and without the model `in_question`, if any."""
    (metric,) = explorer.registry.select([metric_id])
    if in_question and in_question not in model_ids:
        model_ids = [*model_ids, in_question]

    def work(report: Report) -> dict[str, Any]:
        report(0, "Reading the predictions")
        damaged = _damaged(explorer, [each for each in model_ids if each != in_question])
        lineup = line_up(explorer, [each for each in model_ids if each not in damaged] or model_ids)
        found = mix(lineup, metric, in_question, report)
        found.notes.extend(f"One candidate is left out. {why}" for why in damaged.values())
        metrics = selected_metrics(explorer, Selection(lineup.problem.id))
        test = mixed_predictions(lineup, found.weights)["test"]
        values = score_models(lineup.test.labels, test[None], metrics, lineup.problem.rules).values
        scores = {each.id: value for each, value in zip(metrics, values[0].tolist(), strict=True)}
        return {"mix": asdict(found), "scores": scores}

    return start_job(explorer, JOB_KIND, work, stores=False)


def _damaged(explorer: Explorer, model_ids: Sequence[str]) -> dict[str, str]:
    """What is wrong with each model whose predictions cannot be read."""
    faults = {}
    for model_id in model_ids:
        try:
            explorer.catalog.predictions(model_id)
        except StorageError as error:
            faults[model_id] = str(error)
    return faults


def mixed(explorer: Explorer, job_id: str) -> Mixed:
    job = job_status(explorer, job_id)
    if job.kind != JOB_KIND or job.state != "done":
        raise NotFoundError("This search has no result. Run ensemble selection again.")
    found = Mix.from_dict(job.result["mix"])
    models = explorer.catalog.table(problem_of(found.candidates[0])).models
    models = models.reindex(found.candidates)[["name", "learner"]].fillna("(deleted)")
    members = models.assign(weight=pd.Series(found.mean_weights)).query("weight > 0")
    members = members.sort_values("weight", ascending=False, kind="stable")
    return Mixed(found, job.result["scores"], members, models["name"].to_dict())


def summary(found: Mixed) -> str:
    result, names = found.mix, found.names
    best = f"“{names[result.best_single[0]]}”"
    if len(result.best_single) > 1:
        best = f"the mean of {len(result.best_single)} that share the place"
    sentence = (
        f"The mix has a test {result.metric} of {result.test[-1]:.4f}, against "
        f"{result.over_best_single.rival:.4f} for the best single model, {best}: "
        f"{_judged(result.over_best_single)}."
    )
    if result.over_the_others is None:
        return sentence
    name, weight = names[result.in_question], result.mean_weights[result.in_question]
    if not weight:
        return f"{sentence} “{name}” adds nothing: the search gave it no weight."
    return (
        f"{sentence} “{name}” has {weight:.1%} of the weight, and against a mix without it "
        f"brings {_judged(result.over_the_others)}."
    )


def map_with_candidates(explorer: Explorer, table: pd.DataFrame) -> ModelMap:
    """The problem's map, with these `candidates` on it and the uploads among them starred."""
    around = map_around(explorer, table.index.tolist())
    starred = around.models.index.isin(table.index[table["guest"]])
    return replace(around, models=around.models.assign(starred=starred))


def map_with_mix(explorer: Explorer, found: Mixed) -> ModelMap:
    """The problem's map, with the members on it. The mix, not yet stored, is starred as MIX."""
    selection = Selection(found.problem)
    around = map_around(explorer, found.members.index.tolist())
    metrics = selected_metrics(explorer, selection)
    everyone = population(explorer, explorer.catalog.problem(found.problem), metrics)
    joined = replace(
        everyone,
        models=pd.concat([everyone.models, pd.DataFrame({"member": False}, [MIX])]),
        test=pd.concat([everyone.test, pd.DataFrame(found.scores, [MIX])]),
    )
    scaled = scale(joined, metrics, around.scaling, selection.floor).values
    point = around.axes.project(scaled.loc[[MIX]]).assign(name="The mix", learner=LEARNER)
    point["problem_name"] = explorer.catalog.problem(found.problem).name
    models = pd.concat([around.models, point])
    return replace(around, models=models.assign(starred=models.index == MIX))


def predictions_table(explorer: Explorer, found: Mixed) -> pd.DataFrame:
    return rows_with_scores(explorer, found.problem, _predict(explorer, found)[1])


def save_mix(explorer: Explorer, found: Mixed, name: str) -> str:
    """Store it as a model of its problem, and return that model's id."""
    explorer.catalog.require_writable()
    lineup, predictions = _predict(explorer, found)
    model = scored_model(
        name.strip() or f"Mix of {len(found.members)} for {found.mix.metric}",
        "ensemble",
        predictions,
        {split: explorer.labels(found.problem, split) for split in predictions},
        lineup.problem.rules,
        learner=LEARNER,
        params={"metric": found.mix.metric, "weights": found.members["weight"].round(6).to_dict()},
        note=found.mix.notes[0],
    )
    return explorer.catalog.add_models(found.problem, [model])[0]


def _predict(explorer: Explorer, found: Mixed) -> tuple[Lineup, Predictions]:
    lineup = line_up(explorer, found.mix.candidates)
    return lineup, mixed_predictions(lineup, found.mix.weights)


def _judged(gain: Gain) -> str:
    if np.isnan(gain.low):
        return f"a change of {gain.gain:+.4f}, on too few rows for an interval"
    reach = max(abs(gain.low), abs(gain.high)) or 1
    digits = int(np.clip(1 - np.floor(np.log10(reach)), 4, 8))
    size, low, high = (
        f"{x:z.{digits}f}".replace("-", "−") for x in (abs(gain.gain), gain.low, gain.high)
    )
    interval = f"(95% interval {low} to {high})"
    if gain.low > 0:
        return f"a gain of {size} {interval}"
    if gain.high < 0:
        return f"a loss of {size} {interval}"
    return f"no gain that the data can show {interval}"

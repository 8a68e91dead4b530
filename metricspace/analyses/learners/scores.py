"""Each learner's best model on each metric, and how sure their order is."""

import json
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from metricspace.analyses.folds import ScoredFolds, scored_folds
from metricspace.analyses.methods import methods
from metricspace.analyses.populations import as_guests, population
from metricspace.analyses.samples import Basis
from metricspace.analyses.sampling_error import SamplingError, sampling_error
from metricspace.analyses.scope import Scope, Selection
from metricspace.errors import UnavailableError
from metricspace.metrics.multiclass.summary import ClassSummary
from metricspace.metrics.registry import Metric
from metricspace.problems.problem_data import ProblemData
from metricspace.space.population import Population, in_calibration
from metricspace.space.rankings import learner_choices, learner_scores, rank_learners
from metricspace.space.trials import Trial, best_per_metric, trial
from metricspace.stats.draws import Draws
from metricspace.stats.seeds import SeedMean
from metricspace.stats.verdicts import ranks_taken
from metricspace.tasks.calibration_choice import LEAST_RELATIVE_GAIN

QUANTILES = {"5%": 0.05, "25%": 0.25, "median": 0.5, "75%": 0.75, "95%": 0.95}
MOST_LEARNERS = 40
FLAT = 0.02  # the standard deviation of a nearly constant model's probabilities, at most
CONSTANT = " (constant, or nearly)"
SEEDS_AVERAGED = "A method that was run with several seeds has their mean score."
ONE_SCALE = "The scale stays that of the default calibration, so a score can pass 1."


@dataclass(frozen=True)
class LearnerTable:
    """(problem, learner) × metrics: the normalized test scores of the chosen models."""

    scores: pd.DataFrame
    guests: pd.DataFrame  # ensembles and uploads, which are shown beside the learners
    problem_names: dict[str, str]
    basis: Basis
    chosen: pd.DataFrame  # problem, learner, metric, model, name, and the flag constant

    @property
    def learners(self) -> list[str]:
        """The learners, the best first."""
        return list(rank_learners(self.scores).index)

    def by_metric(self) -> pd.DataFrame:
        table = pd.concat([rank_learners(each) for each in (self.guests, self.scores)])
        return table[self.scores.columns].assign(Mean=table.mean(axis=1))

    def cells(self, by: str = "metric", metric: str = "") -> pd.DataFrame:
        """Name the models behind each cell of `by_metric`, or of `by_problem` on one metric.

        Indexed by learner and column: `models`, one line per problem, and `constant`.
        """
        chosen = self.chosen[self.chosen["metric"] == metric] if metric else self.chosen
        prefixed = by == "metric" and len(self.problem_names) > 1
        names: dict[tuple[str, str], dict[str, list[str]]] = defaultdict(lambda: defaultdict(list))
        constant: dict[tuple[str, str], bool] = defaultdict(bool)
        for row in chosen.sort_values("constant", ascending=False, kind="stable").itertuples():
            problem = self.problem_names[row.problem]
            cell = row.learner, row.metric if by == "metric" else problem
            names[cell][f"{problem}: " * prefixed].append(row.name + CONSTANT * row.constant)
            constant[cell] |= row.constant
        lines = [
            [
                prefix + first + f" and {len(others):,} more" * bool(others)
                for prefix, (first, *others) in sorted(own.items())
            ]
            for own in names.values()
        ]
        index = pd.MultiIndex.from_tuples(list(names), names=["learner", "column"])
        return pd.DataFrame({"models": lines, "constant": list(constant.values())}, index)

    def by_problem(self, metric: str = "") -> pd.DataFrame:
        """Tabulate learners × problems, on one metric or the mean of all."""
        values = one_metric(pd.concat([self.guests, self.scores]), metric).unstack("problem")
        table = values.reindex(self.by_metric().index, columns=list(self.problem_names))
        return table.rename(columns=self.problem_names)


def learner_table(scope: Scope) -> LearnerTable:
    """Choose each learner's best model on each metric, and report its test score."""
    metrics, selection, folds = scope.metrics, scope.selection, _on_one_scale(scope)
    learners = set(
        pd.concat(everyone.models["learner"][everyone.members] for everyone in folds.populations)
    )
    trials = [
        _with_guests(everyone, metrics, selection, learners) for everyone in folds.populations
    ]
    scores = learner_scores(trials)
    is_guest = ~scores.index.get_level_values("learner").isin(learners)
    if is_guest.all():
        raise UnavailableError("None of the selected models has validation scores.")
    names = {data.problem.id: data.problem.name for data in scope.problems}

    # A mean over some of the problems could not stand beside means over all.
    guests = scores[is_guest]
    everywhere = guests.groupby("learner").transform("size").to_numpy() == len(names)
    own, rests_on = scores[~is_guest], folds.basis
    if len(learners) > MOST_LEARNERS:
        own = own[own.index.isin(rank_learners(own).index[:MOST_LEARNERS], level="learner")]
        rests_on = rests_on.noting(f"Only the best {MOST_LEARNERS} learners are shown.")
    chosen = learner_choices(trials).assign(constant=False)
    on_probabilities = chosen["metric"].isin([m.id for m in metrics if "probability" in m.needs])
    for data in scope.problems:
        here = chosen[chosen["problem"] == data.problem.id]
        # Probabilities that lie close together can still order the rows well.
        nearly = here["model"].isin(_nearly_constant(data, here["model"].unique()))
        orders = data.table.test.reindex(here["model"], columns=["AUC"])["AUC"].to_numpy() != 0.5
        chosen.loc[here.index, "constant"] = nearly & (on_probabilities[here.index] | ~orders)
    return LearnerTable(own, guests[everywhere], names, rests_on, chosen)


def mean_scores(scope: Scope, ranked: pd.DataFrame) -> tuple[list[SeedMean], SamplingError] | None:
    """Resample the mean scores of these learners, over the rows and any seeds.

    None if their predictions are not at hand.
    """
    folds, ids = _on_one_scale(scope), list(scope.legend)
    trials = folds.trials(scope.metrics, scope.selection)
    runs = pd.concat(map(_runs, scope.problems))
    most = runs.groupby("learner")["seeds"].max()
    seeds = [int(most.get(learner, 1)) for learner in ranked.index]
    choices = []
    for candidates in trials:
        validation, learners = (
            candidates.validation.reindex(columns=ids),
            candidates.models["learner"],
        )
        own, by_seed = runs.loc[candidates.models.index], []
        for learner, count in zip(ranked.index, seeds, strict=True):
            chosen = best_per_metric(validation.where(learners == learner, axis=0))
            by_seed += [chosen.mul(own["run"] == n % own["seeds"], axis=0) for n in range(count)]
        choices.append(pd.concat(by_seed, axis=1, ignore_index=True))
    if (error := sampling_error(scope, folds, choices)) is None:
        return None
    # Each metric judges the model that it selected itself.
    firsts = np.arange(sum(seeds)) * len(ids)
    by_run = Draws.stack([error.draws[firsts + each, each] for each in range(len(ids))]).mean()
    means = []
    for place, end in enumerate(np.cumsum(seeds)):
        mean = SeedMean.of(by_run[end - seeds[place] : end], place)
        means.append(replace(mean, draws=replace(mean.draws, value=ranked.iloc[place].mean())))
    return means, error


def rank_shares(scope: Scope) -> pd.DataFrame:
    """Give how often each learner takes each rank, in the resamples that test the first one's lead.

    Learners at the bottom whose predictions are not stored are left out.
    """
    ranked = rank_learners(learner_table(scope).scores)
    if len(ranked) < 2:
        raise UnavailableError("A ranking needs at least two learners.")
    for count in range(len(ranked), 1, -1):
        if resampled := mean_scores(scope, ranked[:count]):
            shares = ranks_taken(Draws.stack([each.draws for each in resampled[0]]))
            return pd.DataFrame(shares, ranked.index[:count], range(1, count + 1))
    raise UnavailableError(
        "This needs the predictions of the two best learners' selected models.", "retraining"
    )


def spreads(scope: Scope, metric: str = "") -> pd.DataFrame:
    """Compute quantiles of each learner's normalized test scores, and count its models."""
    folds = _on_one_scale(scope)
    trials = replace(folds, populations=folds.whole).trials(scope.metrics, scope.selection)
    scores = one_metric(pd.concat(candidates.test for candidates in trials), metric)
    learners = pd.concat(candidates.models["learner"] for candidates in trials)
    by_learner = scores.groupby(learners.to_numpy())
    table = (
        by_learner.quantile(list(QUANTILES.values())).unstack().set_axis(list(QUANTILES), axis=1)
    )
    return table.assign(models=by_learner.count())


def calibration_effect(scope: Scope) -> pd.DataFrame:
    """Tabulate (calibration, learner) × metrics, all on the scale of the default calibration."""
    metrics, selection = scope.metrics, scope.selection
    if not scope.stored[0].problem.is_study:
        return _effect_on_uploads(scope)
    trials: dict[str, list[Trial]] = {method: [] for method in ("none", *scope.task.calibrators)}
    for data in scope.problems:
        everyone = population(data, metrics, "all")
        models = everyone.models[["learner", "calibration", "member"]]
        sets_scale = everyone.members & in_calibration(models, "default")
        on_scale = replace(everyone, models=models.assign(member=sets_scale))
        whole = trial(on_scale, metrics, everyone.of_learners(selection.learners), selection.floor)
        for calibration, own in trials.items():
            own.append(whole.among((whole.models["calibration"] == calibration).to_numpy()))
    tables = {name: rank_learners(learner_scores(own)) for name, own in trials.items()}
    return pd.concat(tables, names=["calibration", "learner"])


def _effect_on_uploads(scope: Scope) -> pd.DataFrame:
    """Let the models in each calibration join the selected ones as guests, fold by fold."""
    scope.data.require_rows()
    hosts, tables = _on_one_scale(scope).populations, {}
    for calibration in ("none", *scope.task.calibrators):
        trials = []
        visitors = _folds_by_method(scope.with_selection(calibration=calibration)).populations
        for host, own in zip(hosts, visitors, strict=True):
            competes = own.of_learners(scope.selection.learners)
            competes = competes & in_calibration(own.models, calibration)
            joined = {
                part: pd.concat([getattr(each, part) for each in (host, as_guests(own))])
                for part in ("models", "test", "validation")
            }
            flags = np.append(np.zeros(len(host.models), dtype=bool), competes)
            trials.append(
                trial(replace(host, **joined), scope.metrics, flags, scope.selection.floor)
            )
        tables[calibration] = rank_learners(learner_scores(trials))
    return pd.concat(tables, names=["calibration", "learner"])


def one_metric(scores: pd.DataFrame, metric: str) -> pd.Series:
    """Return the metric's column, or the mean of all columns if none is named."""
    if not metric:
        return scores.mean(axis=1)
    if metric not in scores:
        raise UnavailableError("That metric is not among the selected ones.", needs="metric")
    return scores[metric]


def _runs(data: ProblemData) -> pd.DataFrame:
    """Give each model its learner, its `method`, that method's `seeds`, and its `run` of them."""
    models = data.table.models
    seeded = {} if data.problem.is_study else methods(data)
    first_runs = {run: runs[0] for runs in seeded.values() for run in runs}
    table = models[["learner"]].assign(method=[first_runs.get(key, key) for key in models.index])
    by_method = table.groupby("method")
    return table.assign(seeds=by_method.transform("size"), run=by_method.cumcount())


def _folds_by_method(scope: Scope) -> ScoredFolds:
    """Give a method's runs their mean validation score. They then tie, so that selecting one
    selects all, and the test score is their mean and not the best seed's."""
    folds, runs = scored_folds(scope), _runs(scope.problems[0])
    if runs["seeds"].max() == 1:
        return folds
    populations = [
        replace(everyone, validation=everyone.validation.groupby(runs["method"]).transform("mean"))
        for everyone in folds.populations
    ]
    return ScoredFolds(populations, folds.whole, folds.basis.noting(SEEDS_AVERAGED))


def _on_one_scale(scope: Scope) -> ScoredFolds:
    """Normalize by the models in their default calibration, whichever is selected. On a scale of
    its own, a calibration that helps the best model most would seem to harm all the others."""
    folds = _folds_by_method(scope)
    if scope.selection.calibration == "default":
        return folds
    try:
        usual = scored_folds(scope.with_selection(calibration="default"))
    except UnavailableError:  # as they came, the models have no score on these metrics
        return folds

    def measured(own: list[Population], others: list[Population]) -> list[Population]:
        pairs = zip(own, others, strict=True)
        return [replace(each, scale_scores=other.test[other.members]) for each, other in pairs]

    return ScoredFolds(
        measured(folds.populations, usual.populations),
        measured(folds.whole, usual.whole),
        folds.basis.noting(ONE_SCALE),
    )


def _nearly_constant(data: ProblemData, model_ids: Sequence[str]) -> list[str]:
    """Find the models that give every row the same score, or all but the same."""
    scores = data.table.test.reindex(model_ids, columns=["AUC", "MXE"])
    if not data.problem.has_rows:
        return list(scores.index[scores["AUC"] == 0.5])

    def is_flat(model: str) -> bool:
        curve = data.curves[model]
        if isinstance(curve, ClassSummary):
            return np.count_nonzero(curve.confusion.any(axis=0)) == 1  # it predicts one class
        if not curve.is_probability:
            return len(curve.hits) <= 2
        variance = np.cov(curve.bin_means, aweights=curve.bin_rows, ddof=0)
        return len(curve.hits) <= 2 or bool(variance < FLAT**2)

    # With a rare outcome, even a good model's probabilities lie close together.
    loss = data.problem.task.standard["MXE"]
    constant = population(data, [loss]).reference(loss, "constant")
    useless = ~(scores["MXE"] < (1 - LEAST_RELATIVE_GAIN) * constant)
    return list(filter(is_flat, scores.index[useless]))


def _with_guests(
    everyone: Population, metrics: Sequence[Metric], selection: Selection, learners: set[str]
) -> Trial:
    guest = ~everyone.members
    names = everyone.models["learner"]
    # An upload must not be counted into a learner of the study that has the same name.
    names = names.mask(guest & names.isin(learners), names + " (yours)")
    everyone = replace(everyone, models=everyone.models.assign(learner=names))
    whole = trial(
        everyone, metrics, everyone.of_learners(selection.learners) | guest, selection.floor
    )

    # The study builds an ensemble for each of the ten metrics. On those, no other one competes.
    built = whole.models.loc[whole.models["learner"] == "ENS-SEL", "params"]
    targets = built.map(lambda params: json.loads(params).get("metric"))
    targeted = whole.validation.columns.isin(targets)
    validation = whole.validation.to_numpy(copy=True)
    for row, target in zip(whole.models.index.get_indexer(built.index), targets, strict=True):
        validation[row, targeted & (whole.validation.columns != target)] = np.nan
    return replace(
        whole, validation=pd.DataFrame(validation, whole.models.index, whole.test.columns)
    )

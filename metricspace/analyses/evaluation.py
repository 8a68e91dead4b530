"""`Evaluation`: the dashboard's analyses of a set of models, from Python."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

from metricspace.analyses import (
    compare,
    confusion,
    correlations,
    curves,
    diagnosis,
    ensemble,
    metric_map,
    model_map,
    rows,
    scores,
    select,
    slices,
)
from metricspace.analyses.compare import CompareParams
from metricspace.analyses.correlations import CorrelationParams
from metricspace.analyses.curves import CurvesParams
from metricspace.analyses.ensemble import EnsembleParams, EnsembleResult
from metricspace.analyses.goal import GoalParams
from metricspace.analyses.learners import ranking as learner_ranking
from metricspace.analyses.metric_map import MetricMapParams
from metricspace.analyses.parameters import as_names
from metricspace.analyses.regret import advice
from metricspace.analyses.regret import matrix as regret_matrix
from metricspace.analyses.regret.advice import AdviceParams
from metricspace.analyses.regret.matrix import MatrixParams
from metricspace.analyses.report import html_report
from metricspace.analyses.result import Result, describe, run_analysis
from metricspace.analyses.rule_result import RuleResult
from metricspace.analyses.scope import Scope
from metricspace.analyses.scores import IntervalsParams
from metricspace.analyses.select import SelectionResult, SelectParams
from metricspace.analyses.thresholds import stated_goal
from metricspace.errors import InputError, UnavailableError
from metricspace.wording import listed, printable

if TYPE_CHECKING:
    from metricspace.estimators.training import Training

Names = str | Iterable[str] | None
AnyResult = TypeVar("AnyResult", bound=Result)


class Evaluation:
    """A set of models and their test data. Each method is an analysis that returns a `Result`.

    Get one from `evaluate`, `evaluate_estimators`, `read` or `load`.

    Models are referred to by name, and metrics by an id such as "AUC" or by scikit-learn's name,
    such as "log_loss". The default metrics are the ten of Caruana and Niculescu-Mizil's 2004 study:
    ACC, FSC, LFT, AUC, APR, BEP, RMS, MXE, CAL and SAR. On a bundled problem or a study of your
    own, `calibration` may also be "none" or "all", to include no calibrated version or every one.

    Attributes
    ----------
    notices : list of str
        Caveats about the input. Every result repeats them.

    Examples
    --------
    >>> import numpy as np
    >>> random = np.random.default_rng(0)
    >>> y_true = random.random(1000) < 0.3
    >>> gaps = {"sharp": 0.4, "fair": 0.3, "blunt": 0.1}
    >>> models = {name: g * y_true + (1 - g) * random.random(1000) for name, g in gaps.items()}
    >>> ev = metricspace.evaluate(y_true, models)
    >>> ev.scores("AUC").table["AUC"].idxmax()
    'sharp'
    """

    def __init__(
        self,
        scope: Callable[[], Scope],
        store: Callable[[str], str],
        notices: Sequence[str] = (),
        how_read: str = "",
        training: "Training | None" = None,
    ) -> None:
        # `scope` is called for each analysis, so that it sees metrics that are registered later.
        self._scope, self._store, self._how_read = scope, store, how_read
        self.notices, self._training = list(notices), training

    def __repr__(self) -> str:
        scope = self._scope()
        size = describe(scope, sum(each.problem.models for each in scope.problems))
        notices = (f"Notice: {each}" for each in self.notices)
        return "\n".join(
            map(printable, filter(None, [f"Evaluation of {size}", self._how_read, *notices]))
        )

    def scores(self, metrics: Names = None, *, calibration: str = "default") -> Result:
        """Score every model on the test set.

        Parameters
        ----------
        metrics : str or list of str, optional
            Metric ids, scikit-learn's names, or "all". Default: the ten of the 2004 study.
            A binary problem also has "sensitivity", "specificity", "ppv", "npv",
            "calibration_intercept", "calibration_slope" and "observed_over_expected".
        calibration : {"default", "platt", "isotonic", "temperature"}, default "default"
            How to calibrate the models first. Temperature scaling is for multiclass problems.

        Returns
        -------
        Result
            One row per model, by name, and one column per metric. Its LaTeX has the intervals.

        Examples
        --------
        >>> ev.scores(["AUC", "log_loss"]).table.round(2).loc["blunt"].to_dict()
        {'AUC': 0.56, 'log_loss': 0.77}
        """
        return self._run(scores.run, metrics, calibration=calibration)

    def intervals(
        self, metrics: Names = None, models: Names = None, *, calibration: str = "default"
    ) -> Result:
        """Give each score its 95% bootstrap confidence interval. Groups are resampled as a whole.

        Parameters
        ----------
        metrics : str or list of str, optional
            Metric ids, scikit-learn's names, or "all". Default: the ten of the 2004 study.
        models : str or list of str, optional
            The models to score. Default: all that have predictions.
        calibration : {"default", "platt", "isotonic", "temperature"}, default "default"
            How to calibrate the models first. Temperature scaling is for multiclass problems.

        Returns
        -------
        Result
            The columns model, metric, value, low and high.

        Examples
        --------
        >>> ev.intervals("AUC", "blunt").table.round(2)
           model metric  value   low  high
        0  blunt    AUC   0.56  0.52   0.6
        """
        params = IntervalsParams(models=as_names(models))
        return self._run(scores.run_intervals, metrics, params, calibration=calibration)

    def compare(
        self,
        first: str,
        *others: str,
        metrics: Names = None,
        calibration: str = "default",
        **goal: object,
    ) -> Result:
        """Test, metric by metric, whether one model is significantly better than others.

        Parameters
        ----------
        first, *others : str
            Two to eight models, of which the first is compared with each of the others. You can
            also name a learner whose models differ only by a `seed` parameter. Its score is the
            mean over the seeds, which are resampled along with the rows.
        metrics : str or list of str, optional
            Metric ids, scikit-learn's names, or "all". Default: the ten of the 2004 study.
        calibration : {"default", "platt", "isotonic", "temperature"}, default "default"
            How to calibrate the models first. Temperature scaling is for multiclass problems.
        **goal
            A goal, as for `select`, such as `fn_cost=5`. Each model is then scored at the threshold
            tuned for that goal, and the goal's own measure is added to the default metrics.

        Returns
        -------
        Result
            One row per pair and metric: first, second, metric, difference (first − second), its 95%
            confidence interval from low to high, and winner, which is "" unless it is significant.

        Examples
        --------
        >>> ev.compare("sharp", "blunt", metrics="AUC").table["winner"].tolist()
        ['sharp']
        """
        params = CompareParams(models=as_names([first, *others]))
        return self._run(compare.run, metrics, params, stated_goal(**goal), calibration=calibration)

    def select(
        self,
        metric: str | None = None,
        *,
        fp_cost: float | None = None,
        fn_cost: float | None = None,
        min_precision: float | None = None,
        min_recall: float | None = None,
        max_fpr: float | None = None,
        budget: float | None = None,
        by: str | None = None,
        confidence: float = 0.95,
        models: Names = None,
        prefer: str | None = None,
    ) -> SelectionResult:
        """Select the model to ship for one goal. The default goal is the lowest log loss.

        A goal is a metric, the costs of the two errors, or one bound. Each model's calibrator and
        threshold are fitted on the validation set, and it is scored on the test set. Without a
        validation set, all rows are used and the selection itself is cross-validated.

        Parameters
        ----------
        metric : str, optional
            The metric to optimize. This is the only kind of goal that a table of scores supports.
        fp_cost, fn_cost : float, optional
            The costs of a false positive and a false negative. If only one is given, the other
            is 1.
        min_precision : float, optional
            Maximize recall, with at least this precision.
        min_recall : float, optional
            Maximize precision, with at least this recall.
        max_fpr : float, optional
            Maximize recall, with at most this false positive rate.
        budget : float, optional
            Maximize recall, with at most this share of the rows predicted positive.
        by : str, optional
            The metric to select by, or "goal" for the goal itself. The default is log loss where
            the goal sets a threshold, and otherwise the goal.
        confidence : float, default 0.95
            The probability with which a bound must hold on new data.
        models : list of str, optional
            The candidates. Default: all.
        prefer : str, optional
            A numeric parameter, such as "predict_seconds". Of the models tied for the best, the
            one with its lowest value is selected.

        Returns
        -------
        Result
            Its table is the leaderboard: model, value, low, high, tied, picked, calibration,
            learner and the parameters. It also has:

            - `model`, the selected model's name.
            - `tied`, the names of the models that are not significantly worse than the best.
            - `is_met`, which is False if a bound cannot be certified.
            - `rule`, the calibrator and threshold as a dict for JSON, or None if there is none.
            - `predict(scores)` and `predict_proba(scores)`, which apply it to the model's output.
            - `to_estimator()`, which returns a fitted scikit-learn classifier with the rule inside.

        Examples
        --------
        >>> selected = ev.select(fp_cost=1, fn_cost=5)
        >>> selected.model, selected.tied
        ('sharp', ['sharp'])
        >>> selected.predict([0.1, 0.9]).tolist()
        [False, True]
        >>> ev.select(min_recall=0.9999).is_met
        False
        """
        params = SelectParams(
            metric=metric,
            fp_cost=fp_cost,
            fn_cost=fn_cost,
            min_precision=min_precision,
            min_recall=min_recall,
            max_fpr=max_fpr,
            budget=budget,
            by=by,
            confidence=confidence,
            models=as_names(models),
            prefer=prefer,
        )
        return self._run(select.run, None, params)

    def confusion(
        self, model: str | None = None, *, level: int | None = None, **goal: object
    ) -> Result:
        """Give a model's confusion matrix, and name the classes with a significantly low recall.

        Parameters
        ----------
        model : str, optional
            The model's name. Default: the only model, or the one selected for the goal.
        level : int, optional
            Merge the classes to this level of their hierarchy, where 1 is the top.
        **goal
            A goal, as for `select`. Each model is then scored at the threshold tuned for that goal.

        Returns
        -------
        Result
            True classes × predicted classes. Its `classes` have each class's precision, recall
            and F1 with 95% intervals, and `worst` lists the errors, most common first.

        Examples
        --------
        >>> ev.confusion("sharp").table.shape
        (2, 2)
        """
        parsed_goal = stated_goal(**goal)
        name = "" if parsed_goal and model is None else self._one_model(model)
        params = confusion.ConfusionParams(model=name, level=level)
        return self._run(confusion.run, None, params, parsed_goal)

    def rows(
        self,
        model: str | None = None,
        *,
        kind: str = "errors",
        against: str | None = None,
        top: int | None = 100,
        where: Mapping[str, object] | None = None,
        **goal: object,
    ) -> Result:
        """List the worst errors, the suspect labels, or the rows on which two models disagree.

        Parameters
        ----------
        model : str, optional
            The model's name. Default: the model selected for the goal or, without a goal, the best
            by ROC AUC. For "labels" the default is the consensus of the best few models.
        kind : {"errors", "labels", "disagreements", "all"}, default "errors"
            Misclassified rows, rows whose label may be wrong, rows on which `model` and `against`
            predict different labels, or all rows.
        against : str, optional
            The other model, for "disagreements". Default: the best other one.
        top : int or None, default 100
            How many rows to list. None lists all.
        where : dict, optional
            Only the rows of a slice, such as `{"site": "east"}`, with values as `slices` has them.
        **goal
            A goal, as for `select`. Each model is then scored at the threshold tuned for that goal.

        Returns
        -------
        Result
            The columns id, label, predicted, score and loss, then the kept columns, with the
            highest loss first. In a multiclass problem the score is the predicted class's.
            Disagreements also have against_predicted and against_score. Its `total` counts all
            the rows that match, listed or not.

        Examples
        --------
        >>> small = metricspace.evaluate([0, 1, 0, 1], [0.9, 0.4, 0.2, 0.8], ids=list("abcd"))
        >>> small.rows().table.round(2)
          id  label  predicted  score  loss
        0  a      0          1    0.9  2.30
        1  b      1          0    0.4  0.92
        """
        if not isinstance(where, Mapping | None):
            raise InputError('where must be a dict, such as {"site": "east"}.')
        params = rows.RowsParams(
            model="" if model is None else model,
            kind=kind,
            against="" if against is None else against,
            top=top,
            where=tuple((column, str(value)) for column, value in (where or {}).items()),
        )
        return self._run(rows.run, None, params, stated_goal(**goal))

    def slices(
        self, by: Names = None, metrics: Names = None, models: Names = None, **goal: object
    ) -> Result:
        """Score models on each slice of the rows, and say where they are significantly worse.

        A slice is the rows with one value of a column, or one quartile of its numbers. Single
        columns and pairs are also searched for the weakest slices, which are found on the
        validation set and tested on other rows.

        Parameters
        ----------
        by : str or list of str, optional
            Some of the `columns` given to `evaluate`, or of a study's features. Default: all.
        metrics : str or list of str, optional
            Metric ids or scikit-learn's names. Default: AUC, REC and MXE, or ACC and MXE in a
            multiclass problem.
        models : str or list of str, optional
            Up to eight models. Default: all, or the best by ROC AUC if there are more.
        **goal
            A goal, as for `select`. Each model is then scored at the threshold tuned for that goal.

        Returns
        -------
        Result
            The columns column, value, model, metric, rows, score, low and high. Its `details` add
            each slice's baseline, its gap to the other rows and whether that is significant.
            `weakest` has the same for the slices that the search found, and `errors` has each
            slice's calibration and its errors at the threshold.

        Examples
        --------
        >>> import numpy as np
        >>> random = np.random.default_rng(0)
        >>> y_true, site = random.random(2000) < 0.3, random.choice(["east", "west"], 2000)
        >>> signal = np.where(site == "east", 0.1, 0.4)
        >>> y_score = signal * y_true + (1 - signal) * random.random(2000)
        >>> by_site = metricspace.evaluate(y_true, y_score, columns={"site": site})
        >>> result = by_site.slices(metrics="AUC")
        >>> result.summary
        '“model” is significantly worse for site = east (ROC AUC 0.56 against 0.93 elsewhere).'
        >>> result.table.round(2)
          column value  model metric  rows  score   low  high
        0   site  east  model    AUC  1022   0.56  0.52  0.60
        1   site  west  model    AUC   978   0.93  0.91  0.94
        """
        try:
            params = slices.SlicesParams(by=as_names(by), model=as_names(models))
            return self._run(slices.run, metrics, params, stated_goal(**goal))
        except UnavailableError as error:
            if error.needs == "columns":
                error.args = (f"{error} Pass them to evaluate as columns=...",)
            raise

    def metric_map(
        self,
        metrics: Names = None,
        *,
        scaling: str = "rank",
        dimensions: int = 2,
        calibration: str = "default",
        goal: str | None = None,
        **costs_or_bound: float | None,
    ) -> Result:
        """Map the metrics by multidimensional scaling. Metrics that agree lie close together.

        Parameters
        ----------
        metrics : str or list of str, optional
            Metric ids, scikit-learn's names, or "all". Default: the ten of the 2004 study.
        scaling : {"rank", "normalized", "std", "skill"}, default "rank"
            How the metrics are put on one scale. The study of 2004 used "normalized".
        dimensions : int, default 2
            The number of dimensions, from 1 to 5.
        calibration : {"default", "platt", "isotonic", "temperature"}, default "default"
            How to calibrate the models first. Temperature scaling is for multiclass problems.
        goal : str, optional
            A metric to optimize, which is added to the map without moving the other points.
        **costs_or_bound
            Instead of `goal`, costs or a bound as for `select`, such as `fn_cost=5`.

        Returns
        -------
        Result
            The columns metric, x and y, and one more for each further dimension. A goal adds a
            row whose metric is "goal".

        Examples
        --------
        >>> ev.metric_map(["ACC", "AUC", "RMS"]).table.shape
        (3, 3)
        >>> ev.metric_map(["ACC", "AUC"], fn_cost=5).table["metric"].tolist()
        ['ACC', 'AUC', 'goal']
        """
        params = MetricMapParams(dimensions=dimensions, metric=goal, **costs_or_bound)
        return self._run(metric_map.run, metrics, params, scaling=scaling, calibration=calibration)

    def correlations(
        self,
        metrics: Names = None,
        *,
        method: str = "spearman",
        calibration: str = "default",
        goal: str | None = None,
        **costs_or_bound: float | None,
    ) -> Result:
        """Correlate the metrics over the models, with the sign of losses flipped.

        Parameters
        ----------
        metrics : str or list of str, optional
            Metric ids, scikit-learn's names, or "all". Default: the ten of the 2004 study.
        method : {"spearman", "pearson", "kendall"}, default "spearman"
            The correlation coefficient.
        calibration : {"default", "platt", "isotonic", "temperature"}, default "default"
            How to calibrate the models first. Temperature scaling is for multiclass problems.
        goal, **costs_or_bound
            A goal, as in `metric_map`. It gets a row and a column.

        Returns
        -------
        Result
            One row and one column per metric, and each metric's mean correlation with the others.

        Examples
        --------
        >>> ev.correlations(["AUC", "RMS"]).summary
        'ROC AUC and root mean squared error correlate at 1.00.'
        """
        params = CorrelationParams(method=method, metric=goal, **costs_or_bound)
        return self._run(correlations.run, metrics, params, calibration=calibration)

    def model_map(
        self, metrics: Names = None, *, scaling: str = "normalized", calibration: str = "default"
    ) -> Result:
        """Map the models, so that those with similar scores lie close together.

        The axes are the first two principal components of the scaled scores. With fewer than ten
        binary models, they instead show how close each model comes to the best that its ranking of
        the rows allows: x for its probabilities, and y for its predicted labels.

        Parameters
        ----------
        metrics : str or list of str, optional
            Metric ids, scikit-learn's names, or "all". Default: the ten of the 2004 study.
        scaling : {"normalized", "std", "rank", "skill"}, default "normalized"
            How the metrics are put on one scale.
        calibration : {"default", "platt", "isotonic", "temperature"}, default "default"
            How to calibrate the models first. Temperature scaling is for multiclass problems.

        Returns
        -------
        Result
            The columns model, name, problem, learner, x and y. With fewer than ten binary models
            there are also auc, remark, and to_x and to_y, which are x and y after calibration.

        Examples
        --------
        >>> ev.model_map().table.query("problem == 'yours'")["name"].tolist()
        ['sharp', 'fair', 'blunt']
        """
        return self._run(model_map.run, metrics, scaling=scaling, calibration=calibration)

    def curves(
        self,
        models: Names = None,
        *,
        kind: str = "roc",
        positive: object = None,
        calibration: str = "default",
    ) -> Result:
        """Draw ROC, precision-recall, calibration or other curves for a few models.

        Parameters
        ----------
        models : str or list of str, optional
            The models to draw. Default: each learner's best by ROC AUC, up to eight.
        kind : {"roc", "precision_recall", "lift", "reliability", "decision", "coverage"}
            Default: "roc". "reliability" is the calibration curve, with 95% bands. "decision" is
            the net benefit by threshold probability, with treat-all and treat-none. "coverage" is
            the error rate against the share of rows answered, for a model that abstains where it
            is least confident.
        positive : label, optional
            In a multiclass problem, the class to draw against the rest. The default is the first
            model's weakest class, or for "reliability" and "coverage" the predicted class.
        calibration : {"default", "platt", "isotonic", "temperature"}, default "default"
            How to calibrate the models first. Temperature scaling is for multiclass problems.

        Returns
        -------
        Result
            The curves' points, with model and name.

        Examples
        --------
        >>> list(ev.curves("sharp", kind="lift").table.columns)
        ['fraction', 'lift', 'model', 'name']
        """
        label = "" if positive is None else str(positive)
        params = CurvesParams(models=as_names(models), kind=kind, positive=label)
        return self._run(curves.run, None, params, calibration=calibration)

    def learners(self, metrics: Names = None, *, calibration: str = "default") -> Result:
        """Rank the learners by their best models, selected and scored on separate rows.

        Parameters
        ----------
        metrics : str or list of str, optional
            Metric ids, scikit-learn's names, or "all". Default: the ten of the 2004 study.
        calibration : {"default", "platt", "isotonic", "temperature"}, default "default"
            How to calibrate the models first. Temperature scaling is for multiclass problems.

        Returns
        -------
        Result
            One row per learner, with its normalized test score on each metric and their mean.

        Examples
        --------
        >>> list(metricspace.load("adult").learners("AUC").table.columns)
        ['Learner', 'AUC', 'Mean']
        """
        return self._run(learner_ranking.run, metrics, calibration=calibration)

    def regret(
        self,
        metrics: Names = None,
        *,
        calibration: str = "default",
        goal: str | None = None,
        **costs_or_bound: float | None,
    ) -> Result:
        """Find which metric to tune on for a goal. Without a goal, give the regret matrix.

        Regret is what you lose on one measure by selecting the model by another. Each model is
        calibrated and given a tuned threshold, as in `select`. With fewer than five models, the
        answer for a goal comes from the bundled study.

        Parameters
        ----------
        metrics : str or list of str, optional
            Metric ids, scikit-learn's names, or "all". Default: the ten of the 2004 study.
        calibration : str, default "default"
            Without a goal: "none" takes the models as they are, and "platt", "isotonic" or
            "temperature" calibrates all of them in that way.
        goal : str, optional
            The metric that you care about.
        **costs_or_bound
            Instead of `goal`, costs or a bound as for `select`, such as `fn_cost=5`. Where the
            answer comes from the study, `prevalence` gives your share of positives.

        Returns
        -------
        Result
            With a goal: the columns by, model, value, regret, low and high, and also `by` (the
            advised metric), `code` (to paste into a search) and `source` ("own" or "study").
            Without: the loss on each column's metric from selecting by each row's metric.

        Examples
        --------
        >>> list(ev.regret(["AUC", "RMS"]).table.columns)
        ['Select by', 'AUC', 'RMS']
        >>> ev.regret(fp_cost=1, fn_cost=5).source
        'study'
        """
        if goal is None and all(each is None for each in costs_or_bound.values()):
            return self._run(regret_matrix.run, metrics, MatrixParams(), calibration=calibration)
        given: dict[str, Any] = {"metric": goal, **costs_or_bound}
        return self._run(advice.run, metrics, AdviceParams(**given))

    def diagnose(self, model: str | None = None, metrics: Names = None, **goal: object) -> Result:
        """Report a model's scores, its significant faults, and what would fix them.

        Parameters
        ----------
        model : str, optional
            The model's name. It is needed unless there is only one.
        metrics : str or list of str, optional
            Metric ids, scikit-learn's names, or "all". Default: the ten of the 2004 study.
        **goal
            A goal, as for `select`. Each model is then scored at the threshold tuned for that goal.

        Returns
        -------
        Result
            One row per metric: the score, its 95% confidence interval, and its percentile.

        Examples
        --------
        >>> "underconfident" in ev.diagnose("sharp").summary
        True
        """
        params = diagnosis.DiagnosisParams(model=self._one_model(model))
        return self._run(diagnosis.run, metrics, params, stated_goal(**goal))

    def ensemble(
        self, metric: str = "AUC", models: Names = None, *, confidence: float = 0.95, **goal: Any
    ) -> EnsembleResult:
        """Search for the weighted mean of models that is best on a metric, and measure its gain.

        Parameters
        ----------
        metric : str, default "AUC"
            The metric that the weights are fitted for.
        models : list of str, optional
            The candidates. Default: all that have predictions.
        confidence : float, default 0.95
            The probability with which a bound must hold on new data.
        **goal
            Costs or a bound, as in `select`. The threshold is tuned for them, on rows that were not
            used to fit the weights.

        Returns
        -------
        Result
            The members: model, name, learner and weight. Like that of `select`, it has `is_met`,
            `rule`, `predict` and `predict_proba`, which take a dict of the members' outputs.

        Examples
        --------
        >>> ev.ensemble("RMS", fn_cost=5).table.at[0, "name"]
        'sharp'
        """
        params = EnsembleParams(
            metric=metric, models=as_names(models), goal=GoalParams(**goal), confidence=confidence
        )
        return self._run(ensemble.run, [metric], params)

    def report(self, path: str | PathLike[str], *, calibration: str = "default") -> Path:
        """Write the maps, rankings and regret as one HTML file, which holds no individual rows.

        Parameters
        ----------
        path : str or path
            The file to write.
        calibration : {"default", "platt", "isotonic", "temperature"}, default "default"
            How to calibrate the models first. Temperature scaling is for multiclass problems.

        Returns
        -------
        pathlib.Path

        Examples
        --------
        >>> ev.report("report.html").exists()
        True
        """
        scope = self._scope().with_selection(calibration=calibration)
        Path(path).write_text(html_report(scope), encoding="utf-8")
        return Path(path)

    def save(self, name: str) -> str:
        """Add the models to the workspace as a problem, which the dashboard then shows.

        Saving again under the same name adds any new models, so long as the rows are the same.

        Parameters
        ----------
        name : str
            The problem's name.

        Returns
        -------
        str
            The problem's id.

        Examples
        --------
        >>> ev.save("My churn models")
        'my-churn-models'
        """
        return self._store(name)

    def _one_model(self, name: str | None) -> str:
        """Give the model's name, which may be left out if there is only one."""
        names = self._scope().data.table.models["name"]
        if name is None and len(names) > 1:
            raise InputError(f"Name the model: {listed(names)}.")
        return names.index[0] if name is None else str(name)

    def _run(
        self, analysis: Callable[..., AnyResult], metrics: Names, *args: object, **selection: str
    ) -> AnyResult:
        """Run an analysis on these metrics, and add the input's notices to its result."""
        scope = self._scope()
        ids = (
            [each.id for each in scope.available_metrics]
            if isinstance(metrics, str) and metrics == "all"
            else metrics
        )
        scope = scope.with_selection(metrics=as_names(ids), **selection)
        warnings = [each for data in scope.problems for each in data.problem.warnings]
        result = run_analysis(analysis, scope, *args)
        result.notices = list(dict.fromkeys([*self.notices, *result.notices, *warnings]))
        if isinstance(result, RuleResult) and scope.data.problem.has_rows:
            result.training = self._training
            result.is_out_of_fold = scope.data.rows["test"].is_out_of_fold
        return result

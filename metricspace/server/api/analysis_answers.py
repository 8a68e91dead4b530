"""The response models of the analyses' routes."""

from typing import Annotated, Any, Literal, Self

from pydantic import Field

from metricspace.analyses.correlations import CorrelationResult
from metricspace.analyses.metric_map import MetricMapResult
from metricspace.analyses.regret.advice import AdviceResult
from metricspace.analyses.regret.matrix import MatrixResult
from metricspace.analyses.result import Result
from metricspace.server.api.answers import Answer, Matrix, Number


class Summarized(Answer):
    summary: str
    """The answer, in a sentence or two."""
    notices: list[str]
    """Caveats about the input and the result."""


class Table(Summarized):
    table: list[dict[str, Any]]
    """The rows of the result's table, with the same columns as in Python."""

    @classmethod
    def of(cls, result: Result) -> Self:
        rows = result.table.to_dict("records")
        return cls(summary=result.summary, notices=result.notices, table=rows)


class ByMetric(Answer):
    metrics: list[str]
    """The order of the rows and columns."""
    models: int
    """The number of models that the answer is based on."""
    notices: list[str]
    """Caveats about the input and the result."""


class Space(ByMetric):
    distances: Matrix
    """The distances between the metrics."""
    coordinates: Matrix
    """One row per metric, and one column per dimension."""
    stress: float
    """Kruskal's stress-1 of the coordinates: 0 means that they reproduce the distances."""

    @classmethod
    def of(cls, result: MetricMapResult) -> Self:
        return cls(
            metrics=list(result.distances.index),
            models=result.basis.models,
            notices=result.notices,
            distances=result.distances.to_numpy().tolist(),
            coordinates=result.points.loc[result.distances.index].to_numpy().tolist(),
            stress=result.stress,
        )


class MetricMatrix(ByMetric):
    matrix: Matrix
    """Metrics × metrics. The sign of losses is flipped, so that agreement is positive."""

    @classmethod
    def of(cls, result: CorrelationResult | MatrixResult) -> Self:
        metrics = list(result.matrix.index)
        return cls(
            metrics=metrics,
            models=result.basis.models,
            notices=list(result.basis.notes),
            matrix=result.matrix.reindex(columns=metrics).to_numpy().tolist(),
        )


class Regret(Answer):
    summary: str
    notices: list[str]
    metrics: list[str] | None = None
    """Without a goal: the order of the matrix's rows and columns."""
    models: int | None = None
    """Without a goal: the number of models that the answer is based on."""
    matrix: Matrix | None = None
    """Without a goal: the loss on the column's metric from selecting by the row's metric."""
    table: list[dict[str, Any]] | None = None
    """With a goal: by, model, value, regret, low and high, for each way of selecting."""
    by: str | None = None
    """The metric to tune on."""
    code: str | None = None
    """Python code that makes a scikit-learn search tune on that metric."""
    source: str | None = None
    """Whose models the advice is based on: "own" or "study"."""

    @classmethod
    def for_goal(cls, result: AdviceResult) -> Self:
        table = dict(Table.of(result))
        return cls(**table, by=result.by, code=result.code, source=result.source)


class Estimate(Answer):
    value: Number
    low: Number
    """The lower end of the 95% confidence interval."""
    high: Number
    """The upper end of the 95% confidence interval."""


class Counts(Answer):
    tp: Number
    fp: Number
    fn: Number
    tn: Number


class Rule(Answer):
    raw_threshold: Number = None
    """Predict positive when the model's score is at least this."""
    classes: list[str] = Field(default_factory=list)
    """The order of the classes. A multiclass rule has no threshold."""


class Ensemble(Table):
    is_met: bool
    """False if a bound was asked for and cannot be certified."""
    rule: Rule | None
    """The members, their weights and the threshold. Null if `is_met` is false."""


class Candidate(Estimate):
    model: str
    tied: bool
    """Whether it is not significantly worse than the best model."""


class Selection(Estimate, Summarized):
    model: str
    """The selected model's name."""
    measure: str
    """What `value` measures."""
    without_model: Number
    """The value of the best constant prediction."""
    gain: Estimate
    """The improvement over `without_model`."""
    beats_no_model: bool
    """Whether the gain is significant."""
    bound: Literal["certified", "uncertified", "broken"] | None
    """The status of a bound such as `min_precision`. Null if the goal has none."""
    confusion: Counts | None
    """The rule's confusion matrix on the test set."""
    tied: list[str]
    """The models that are not significantly worse than the best."""
    is_met: bool
    """False if a bound was asked for and no model can be shipped with it."""
    rule: Rule | None
    """The calibrator and threshold to deploy. Null if there is nothing to ship."""
    leaderboard: list[Candidate]

    @classmethod
    def of(cls, result: Any) -> dict[str, Any]:
        return result.as_json()


class Slice(Answer):
    column: str
    value: str
    model: str
    rows: int
    positives: int | None
    """Null in a multiclass problem."""
    threshold: Number
    """The threshold at which the model is scored."""


class SliceScore(Slice):
    metric: str
    score: Number
    low: Number
    high: Number
    constant: Number
    """The score of the best constant prediction for this slice."""
    others: Number
    """The score on the other rows."""
    gap: Number
    """`score` minus `others`."""
    gap_low: Number
    gap_high: Number
    worse: bool
    """Significantly worse than on the other rows, corrected for the number of slices."""
    loses_to: str
    """The models that this one beats overall, and loses to here."""
    reason: str
    """Why the score or its interval is null."""
    explained_by: str
    """Another weak slice whose rows account for this one's weakness."""


class SliceErrors(Slice):
    observed: Number
    """The share of positives."""
    predicted: Number
    """The mean predicted probability."""
    missed: Number
    """The number of false negatives."""
    miss_rate: Number
    """The false negative rate."""
    false_alarms: Number
    """The number of false positives."""
    false_alarm_rate: Number
    """The false positive rate."""


class Slices(Summarized):
    slices: list[SliceScore]
    """One entry per slice, model and metric."""
    weakest: list[SliceScore]
    """The same for the weakest slices, which were searched for on other rows."""
    errors: list[SliceErrors]
    """One entry per slice and model: its calibration, and its errors at the threshold."""


class Difference(Answer):
    difference: Number
    low: Number
    high: Number


class PairedTest(Answer):
    test: str
    metric: str
    p: Number
    p_holm: Number


class GateBound(Answer):
    least_gain: Number
    """The one-sided 95% bound on how much better a is. Below 0 is worse."""
    passed: bool


class Gate(Answer):
    require: Literal["better", "not-worse"]
    margin: float
    metrics: dict[str, GateBound]


class Comparison(Summarized):
    metrics: dict[str, Difference]
    """a − b in raw scores, with its paired 95% interval."""
    winners: dict[str, str]
    """The significantly better model by metric, or "". Corrected for the number of metrics."""
    tests: list[PairedTest]
    rows: int
    seeds: list[int]
    """How many runs of a and of b are averaged."""
    thresholds: list[Number]
    """The thresholds of a and b: the problem's, or those tuned for the goal. Null if multiclass."""
    passed: bool | None
    """Whether the requirement is met. Null without one."""
    gate: Gate | None


class ClassScores(Answer):
    name: Annotated[str, Field(alias="class")]
    rows: int
    precision: Number
    precision_low: Number
    precision_high: Number
    recall: Number
    recall_low: Number
    recall_high: Number
    f1: Number
    f1_low: Number
    f1_high: Number
    mistaken_for: str
    """The class that it is most often mistaken for."""
    weak: bool
    """Whether its recall is significantly below that of the other rows."""


class Mistake(Answer):
    true: str
    called: str
    """The predicted class."""
    rows: Number
    share: Number
    """The share of the true class's rows."""


class Confusion(Summarized):
    classes: list[ClassScores]
    """In the order of the matrix, with 95% intervals."""
    matrix: Matrix
    """Rows are the true classes, and columns the predicted ones."""
    worst: list[Mistake]
    """The most common errors."""
    threshold: Number
    """The threshold of the predicted labels. Null in a multiclass problem."""


class Rows(Summarized):
    rows: list[dict[str, Any]]
    """Each has id, label, predicted, score, loss, the kept columns and any threshold."""
    total: int
    """The number of rows that match, listed or not."""

"""The 23 multiclass metrics. Those that also exist for binary problems keep their ids and names."""

from dataclasses import dataclass, replace
from math import inf
from typing import Any

from metricspace.metrics.multiclass import formulas
from metricspace.metrics.multiclass.class_scores import BinaryFormula, ClassTally
from metricspace.metrics.ranking import Floats
from metricspace.metrics.registry import Compute, Metric, Registry
from metricspace.metrics.sklearn_names import MULTICLASS_NAMES
from metricspace.metrics.standard import STANDARD


@dataclass(frozen=True)
class MacroAverage:
    """The macro average of a binary metric, with each class against the rest."""

    metric: BinaryFormula

    def __call__(self, tally: ClassTally) -> Floats:
        return tally.macro_average(self.metric)


def macro_average(metric: Metric) -> Metric:
    """Build the macro-averaged version of a binary metric."""
    return replace(
        metric,
        needs=(*metric.needs, "order"),
        summary=f"{metric.summary} Macro-averaged, one class against the rest.",
        formula=rf"\frac{{1}}{{K}}\sum_k \mathrm{{{metric.id}}}_k" if metric.formula else "",
        compute=metric.compute and MacroAverage(metric.compute),
    )


def _like(metric_id: str, compute: Compute, summary: str, formula: str, **changes: Any) -> Metric:
    """Copy a binary metric's id and traits, with a multiclass formula."""
    metric = STANDARD[metric_id]
    return replace(metric, compute=compute, summary=summary, formula=formula, **changes)


_ORIGINAL = (
    _like(
        "ACC",
        formulas.accuracy,
        "The share of rows whose predicted label is correct.",
        r"\frac{1}{n}\sum_k TP_k",
    ),
    _like(
        "FSC",
        formulas.f1_score,
        "The mean of each class's F1 (macro F1).",
        r"\frac{1}{K}\sum_k \frac{2\,TP_k}{2\,TP_k + FP_k + FN_k}",
        zero="constant",
    ),
    *map(macro_average, STANDARD.select(["LFT", "AUC", "APR", "BEP"])),
    _like(
        "RMS",
        formulas.root_mean_squared_error,
        "The square root of half the Brier score, so that it runs from 0 to 1.",
        r"\sqrt{\frac{1}{2n}\sum_i\sum_k (y_{ik} - p_{ik})^2}",
    ),
    _like(
        "MXE",
        formulas.cross_entropy,
        STANDARD["MXE"].summary,
        r"-\frac{1}{n}\sum_i \log_2 \max(p_{i,y_i},\ 2^{-52})",
    ),
    macro_average(STANDARD["CAL"]),
    replace(STANDARD["SAR"], compute=formulas.sar),
)

_FURTHER = (
    _like(
        "MCC",
        formulas.matthews,
        STANDARD["MCC"].summary,
        r"\frac{\mathrm{ACC} - \sum_k t_k c_k}{\sqrt{(1 - \sum_k t_k^2)(1 - \sum_k c_k^2)}}",
    ),
    _like(
        "BAC",
        formulas.balanced_accuracy,
        "The mean of each class's recall (macro recall).",
        r"\frac{1}{K}\sum_k \frac{TP_k}{TP_k + FN_k}",
    ),
    _like(
        "KAP",
        formulas.kappa,
        STANDARD["KAP"].summary,
        r"\frac{\mathrm{ACC} - \sum_k t_k c_k}{1 - \sum_k t_k c_k}",
    ),
    _like(
        "PRE",
        formulas.precision,
        "The mean of each class's precision (macro precision), with 0 for a class never predicted.",
        r"\frac{1}{K}\sum_k \frac{TP_k}{TP_k + FP_k}",
    ),
    Metric(
        "FSW",
        "Weighted F1",
        "threshold",
        needs=("threshold",),
        summary="The mean of each class's F1, weighted by its number of rows.",
        formula=r"\sum_k t_k\,\frac{2\,TP_k}{2\,TP_k + FP_k + FN_k}",
        compute=formulas.weighted_f1_score,
    ),
    Metric(
        "TOP",
        "Top-3 accuracy",
        "threshold",
        needs=("order",),
        summary="The share of rows whose true class has one of the three highest scores. It "
        "needs at least four classes.",
        formula=r"\frac{1}{n}\sum_i [\,\mathrm{rank}_i(y_i) \le 3\,]",
        compute=formulas.top_accuracy,
    ),
    macro_average(STANDARD["AP"]),
    Metric(
        "AUO",
        "One-vs-one ROC AUC",
        "ordering",
        needs=("order",),
        summary="Hand and Till's ROC AUC: the unweighted mean over all pairs of classes.",
        formula=r"\frac{1}{K(K-1)}\sum_{j \ne k} \mathrm{AUC}_{k \mid j}",
        compute=formulas.pairwise_roc_auc,
    ),
    _like(
        "BRI",
        formulas.brier,
        "The squared error of the probabilities, summed over classes and averaged over rows.",
        r"\frac{1}{n}\sum_i\sum_k (y_{ik} - p_{ik})^2",
        range=(0.0, 2.0),
    ),
    _like(
        "ECE",
        formulas.expected_calibration_error,
        "The mean gap between the top probability and the accuracy, in ten equal-width bins.",
        STANDARD["ECE"].formula,
        needs=("confidence",),
    ),
)

_HIERARCHICAL = (
    Metric(
        "HFS",
        "Hierarchical F1",
        "hierarchical",
        needs=("hierarchy",),
        summary="F1 of the predicted class's ancestors against the true class's.",
        formula=r"\frac{2\sum_i |C_i \cap T_i|}{\sum_i |C_i| + \sum_i |T_i|}",
        compute=formulas.hierarchical_f1_score,
    ),
    Metric(
        "DST",
        "Tree distance",
        "hierarchical",
        higher_is_better=False,
        range=(0.0, inf),
        needs=("hierarchy",),
        summary="The mean number of edges between the predicted and the true class.",
        formula=r"\frac{1}{n}\sum_i d(c_i, y_i)",
        compute=formulas.tree_distance,
    ),
    Metric(
        "SEV",
        "Severity of errors",
        "hierarchical",
        higher_is_better=False,
        range=(0.0, inf),
        needs=("hierarchy",),
        summary="The mean number of edges between a wrong prediction and the true class.",
        formula=r"\frac{\mathrm{DST}}{1 - \mathrm{ACC}}",
        compute=formulas.severity,
    ),
)

MULTICLASS_METRICS = Registry([*_ORIGINAL, *_FURTHER, *_HIERARCHICAL], MULTICLASS_NAMES)
HIERARCHICAL = tuple(metric.id for metric in _HIERARCHICAL)

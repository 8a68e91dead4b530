"""What other tools call metrics, and what they call the columns that are not metrics."""

import math
import re
from dataclasses import dataclass

from metricspace.metrics.standard import STANDARD
from metricspace.readers.names import Names, normalize

LOG_LOSS = "log_loss"  # MXE in nats
BITS_PER_NAT = 1 / math.log(2)

_SYNONYMS = {
    "ACC": Names("accuracy binary_accuracy"),
    "FSC": Names("f1 f f_measure f1_measure f1_binary binary_f1"),
    "AUC": Names("roc roc_auc auc_roc auroc roc_area area_under_roc binary_auroc c_statistic"),
    "BEP": Names("prb break_even r_precision"),
    "RMS": Names("rmse root_mean_squared_error"),
    "MXE": Names("cxe"),
    LOG_LOSS: Names(
        "log_loss binary_log_loss cross_entropy binary_cross_entropy bce nll mn_log_loss "
        "negative_log_likelihood"
    ),
    "MCC": Names("matthews matthews_corrcoef matthews_correlation"),
    "BAC": Names("balanced_accuracy balanced_acc bal_accuracy bal_acc"),
    "KAP": Names("kappa cohen_kappa cohens_kappa"),
    "PRE": Names("precision prec ppv"),
    "REC": Names("recall sensitivity sens tpr"),
    "SPC": Names("specificity spec tnr"),
    "AP": Names("average_precision avg_precision"),
    "KS": Names("ks_statistic kolmogorov_smirnov"),
    "BRI": Names("brier brier_loss brier_score_loss mse mean_squared_error"),
    "MAE": Names("mean_absolute_error"),
    "ECE": Names("expected_calibration_error"),
}
# Metrics that are not ours, or not exactly, but whose direction is beyond doubt.
_HIGHER = re.compile(
    r"(f1|precision|recall|jaccard|roc_auc)_(macro|micro|weighted|samples|ov[ro](_weighted)?)"
    r"|(macro|micro|weighted)_(f1|precision|recall)|f2|f_?beta|jaccard|gini|npv|g_?mean|r2"
    r"|pr_?auc|auc_?pr|auprc|precision_recall_auc|youden(_j)?|lift|d2_.+"
)
_LOWER = re.compile(r"(.+_)?(loss|error|error_rate)|fpr|fnr|fdr")

_NOT_METRICS = {
    "a time or a size": Names(
        "time times timestamp duration sec secs seconds ms runtime latency elapsed date datetime "
        "memory bytes"
    ),
    "a rank": Names("rank ranking order"),
    "a training score": Names("train training"),
    "a deviation or an interval's end": Names("std sd stdev stddev se sem stderr var ci"),
}
_ONE_SPLIT = re.compile(r"(^|_)(split|fold)_?\d+(_|$)")
_VALIDATION = Names("val valid validation dev cv oof")
_FILLER = Names("metrics metric mean test eval holdout final best")


@dataclass(frozen=True)
class MetricName:
    """A header taken apart: "mean_test_neg_log_loss" has the stem "log_loss", and is negated."""

    stem: str
    split: str
    negated: bool

    @property
    def role(self) -> str:
        """A standard metric's id, LOG_LOSS, "higher", "lower", or "" if the name is not known."""
        for stem in (self.stem, self.stem.removesuffix("_score")):
            if stem.upper() in STANDARD:
                return stem.upper()
            for role, names in _SYNONYMS.items():
                if stem in names:
                    return role
            if _HIGHER.fullmatch(stem):
                return "higher"
        if self.negated:
            return "higher"  # scikit-learn negates a loss in order that higher is better
        return "lower" if _LOWER.fullmatch(self.stem) else ""


def parse_metric_name(header: str) -> MetricName:
    words = normalize(header).split("_")
    split = "validation" if any(word in _VALIDATION for word in words) else "test"
    core = [word for word in words if word not in _VALIDATION]
    # "mean" is filler in "mean_test_f1", but part of the name in "mean_squared_error".
    while len(core) > 1 and core[0] in _FILLER and not _is_synonym("_".join(core)):
        core.pop(0)
    while len(core) > 1 and core[-1] in _FILLER and not _HIGHER.fullmatch("_".join(core)):
        core.pop()
    negated = core[:1] == ["neg"] and len(core) > 1
    return MetricName("_".join(core[negated:]), split, negated)


def why_not_a_metric(header: str) -> str:
    """What the column holds instead, or nothing if it may be a metric."""
    name = normalize(header)
    if _ONE_SPLIT.search(name):
        return "one split's score"
    if "std_err" in name:
        return "a deviation or an interval's end"
    words = name.split("_")
    return next(
        (what for what, names in _NOT_METRICS.items() if any(w in names for w in words)), ""
    )


def _is_synonym(stem: str) -> bool:
    return any(stem in names for names in _SYNONYMS.values())

"""The 24 metrics that come with Metric Space: the ten of 2004, and fourteen more."""

from dataclasses import replace
from math import ceil, inf

from metricspace.metrics import clinical, ordering, probability, threshold
from metricspace.metrics.ranking import Floats, Ranking
from metricspace.metrics.registry import Metric, Registry


def sar(ranking: Ranking) -> Floats:
    error = probability.root_mean_squared_error(ranking)
    return (threshold.accuracy(ranking) + ranking.apply(ordering.roc_auc) + 1 - error) / 3


_ORIGINAL = (
    Metric(
        "ACC",
        "Accuracy",
        "threshold",
        needs=("threshold",),
        summary="The share of rows whose predicted label is correct.",
        formula=r"\frac{TP + TN}{n}",
        compute=threshold.accuracy,
    ),
    Metric(
        "FSC",
        "F1",
        "threshold",
        zero="all-positive",
        needs=("threshold",),
        summary="The harmonic mean of precision and recall; 0 if no row is predicted positive.",
        formula=r"\frac{2\,TP}{2\,TP + FP + FN}",
        compute=threshold.f1_score,
    ),
    Metric(
        "LFT",
        "Lift",
        "threshold",
        range=(0.0, inf),
        fewest_rows=lambda rules: ceil(1 / rules.top - 1e-9),
        summary="The precision among the top 25% of scores, divided by the prevalence.",
        formula=r"\frac{\frac{1}{k}\sum_{i \le k} f_i}{P / n}, \quad k = \lfloor n/4 \rfloor",
        compute=threshold.lift,
    ),
    Metric(
        "AUC",
        "ROC AUC",
        "ordering",
        summary="The probability that a positive row outscores a negative one; ties count as half.",
        formula=r"\Pr(p_+ > p_-) + \tfrac{1}{2}\Pr(p_+ = p_-)",
        compute=ordering.roc_auc,
    ),
    Metric(
        "APR",
        "Average precision (PERF)",
        "ordering",
        summary="The mean precision at each positive row, over all orders of tied rows.",
        formula=r"\mathrm{E}\left[\frac{1}{P}\sum_i y_i\,\frac{y_1 + \dots + y_i}{i}\right]",
        compute=ordering.expected_average_precision,
    ),
    Metric(
        "BEP",
        "Break-even point",
        "ordering",
        summary="The precision at the threshold where precision equals recall.",
        formula=r"\frac{1}{P}\sum_{i \le P} f_i",
        compute=ordering.break_even_point,
    ),
    Metric(
        "RMS",
        "Root mean squared error",
        "probability",
        higher_is_better=False,
        needs=("probability",),
        summary="The square root of the Brier score.",
        formula=r"\sqrt{\frac{1}{n}\sum_i (y_i - p_i)^2}",
        compute=probability.root_mean_squared_error,
    ),
    Metric(
        "MXE",
        "Cross-entropy (bits)",
        "probability",
        higher_is_better=False,
        range=(0.0, 52.0),
        needs=("probability",),
        summary="Log loss divided by ln 2. Confident errors cost the most.",
        formula=r"-\frac{1}{n}\sum_i \log_2 \max(1 - |y_i - p_i|,\ 2^{-52})",
        compute=probability.cross_entropy,
    ),
    Metric(
        "CAL",
        "Calibration error",
        "probability",
        higher_is_better=False,
        zero="population",
        needs=("probability",),
        fewest_rows=lambda rules: rules.window,
        summary="The mean gap between predicted and observed rates, in sliding 100-row windows.",
        formula=r"\frac{1}{n - 99}\sum_{s=1}^{n-99}"
        r"\left|\frac{1}{100}\sum_{i=s}^{s+99}(f_i - p_i)\right|",
        compute=probability.windowed_calibration_error,
    ),
    Metric(
        "SAR",
        "SAR",
        "combined",
        needs=("threshold", "probability"),
        summary="The mean of accuracy, ROC AUC and 1 − root mean squared error.",
        formula=r"\frac{\mathrm{ACC} + \mathrm{AUC} + 1 - \mathrm{RMS}}{3}",
        compute=sar,
    ),
)

_FURTHER = (
    Metric(
        "MCC",
        "Matthews correlation",
        "threshold",
        range=(-1.0, 1.0),
        needs=("threshold",),
        summary="The correlation of predicted and true labels; 0 if one label is always predicted.",
        formula=r"\frac{TP \cdot TN - FP \cdot FN}{\sqrt{P N (TP + FP)(TN + FN)}}",
        compute=threshold.matthews,
    ),
    Metric(
        "BAC",
        "Balanced accuracy",
        "threshold",
        needs=("threshold",),
        summary="The mean of recall and specificity.",
        formula=r"\frac{1}{2}\left(\frac{TP}{P} + \frac{TN}{N}\right)",
        compute=threshold.balanced_accuracy,
    ),
    Metric(
        "KAP",
        "Cohen's kappa",
        "threshold",
        range=(-1.0, 1.0),
        needs=("threshold",),
        summary="Agreement of predicted and true labels, beyond what chance would give.",
        formula=r"\frac{2\,(TP \cdot TN - FP \cdot FN)}{N (TP + FP) + P (TN + FN)}",
        compute=threshold.kappa,
    ),
    Metric(
        "PRE",
        "Precision",
        "threshold",
        needs=("threshold",),
        summary="The share of predicted positives that are positive; 0 if there are none.",
        formula=r"\frac{TP}{TP + FP}",
        compute=threshold.precision,
    ),
    Metric(
        "REC",
        "Recall",
        "threshold",
        zero="population",
        needs=("threshold",),
        summary="The share of positive rows that are predicted positive.",
        formula=r"\frac{TP}{P}",
        compute=threshold.recall,
    ),
    Metric(
        "SPC",
        "Specificity",
        "threshold",
        zero="population",
        needs=("threshold",),
        summary="The share of negative rows that are predicted negative.",
        formula=r"\frac{TN}{N}",
        compute=threshold.specificity,
    ),
    Metric(
        "AP",
        "Average precision",
        "ordering",
        summary="scikit-learn's average precision, which differs from PERF's only on ties.",
        formula=r"\sum_t (\mathrm{REC}_t - \mathrm{REC}_{t-1})\,\mathrm{PRE}_t",
        compute=ordering.average_precision,
    ),
    Metric(
        "KS",
        "Kolmogorov–Smirnov statistic",
        "ordering",
        summary="The largest gap between the two classes' cumulative distributions of scores.",
        formula=r"\max_t \left|\frac{TP_t}{P} - \frac{FP_t}{N}\right|",
        compute=ordering.kolmogorov_smirnov,
    ),
    Metric(
        "PAUC",
        "Partial ROC AUC",
        "ordering",
        summary="The area A under the ROC curve up to a false positive rate of 0.1, scaled so "
        "that chance is 0.5.",
        formula=r"\frac{1}{2}\left(1 + \frac{A - 0.005}{0.095}\right)",
        compute=ordering.partial_roc_auc,
    ),
    Metric(
        "SLQ",
        "SLAC Q-score",
        "probability",
        needs=("probability",),
        summary="The mean purity of 100 equal-width bins of scores; 1 if no bin has both classes.",
        formula=r"\sum_b \frac{n_b}{n}\,(1 - 2\bar y_b)^2",
        compute=probability.slac_q,
    ),
    Metric(
        "BRI",
        "Brier score",
        "probability",
        higher_is_better=False,
        needs=("probability",),
        summary="The mean squared error of the probabilities.",
        formula=r"\frac{1}{n}\sum_i (y_i - p_i)^2",
        compute=probability.brier,
    ),
    Metric(
        "MAE",
        "Mean absolute error",
        "probability",
        higher_is_better=False,
        needs=("probability",),
        summary="The mean distance between probability and label. It rewards overconfidence.",
        formula=r"\frac{1}{n}\sum_i |y_i - p_i|",
        compute=probability.mean_absolute_error,
    ),
    Metric(
        "ECE",
        "Expected calibration error",
        "probability",
        higher_is_better=False,
        zero="population",
        needs=("probability",),
        summary="The mean gap between predicted and observed rates, in ten equal-width bins.",
        formula=r"\sum_b \frac{n_b}{n}\,|\bar y_b - \bar p_b|",
        compute=probability.expected_calibration_error,
    ),
    Metric(
        "MCB",
        "Miscalibration",
        "probability",
        higher_is_better=False,
        zero="population",
        needs=("probability",),
        summary="The part of the Brier score that an isotonic recalibration would remove.",
        formula=r"\mathrm{BRI}(p) - \mathrm{BRI}(\mathrm{isotonic}(p))",
        compute=probability.miscalibration,
    ),
)

_CLINICAL_NAMES = {
    "PRE": ("ppv", "Positive predictive value"),
    "REC": ("sensitivity", "Sensitivity"),
    "SPC": ("specificity", "Specificity"),
}
_RENAMED = [
    replace(metric, id=named[0], name=named[1], source=metric.id)
    for metric in _FURTHER
    if (named := _CLINICAL_NAMES.get(metric.id))
]

STANDARD = Registry([*_ORIGINAL, *_FURTHER], on_request=[*_RENAMED, *clinical.METRICS])
TEN = tuple(metric.id for metric in _ORIGINAL)

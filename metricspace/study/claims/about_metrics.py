"""Claims 1 to 10: how the metrics relate to each other."""

import numpy as np
import pandas as pd

from metricspace.metrics.standard import STANDARD
from metricspace.space.correlation import between_pairs, mean_with_others
from metricspace.space.embedding import stress_by_dimension
from metricspace.space.regret import regret
from metricspace.study.claims.claim import NAMES, Result, claim
from metricspace.study.claims.evidence import Evidence

ORDERING = ["AUC", "APR", "BEP"]
LOW_STRESS = 0.1
CONSISTENT = 0.7
SMALL_GAP = 0.02


@claim(
    1,
    "The ten metrics span 2 to 5 dimensions",
    "stress-1 first falls below 0.1 at 2 to 5 dimensions, in each of the three original scalings",
)
def few_dimensions(evidence: Evidence) -> Result:
    stress = pd.DataFrame(
        {name: stress_by_dimension(each) for name, each in evidence.distances_by_scaling.items()}
    )
    first = {name: column.index[column < LOW_STRESS].min() for name, column in stress.items()}
    listed = ", ".join(
        f"{'more than 5' if pd.isna(count) else count} ({name})" for name, count in first.items()
    )
    return Result(
        f"Dimensions needed for a stress below {LOW_STRESS}: {listed}.",
        {f"{name} needs 2 to 5 dimensions": 2 <= count <= 5 for name, count in first.items()},
        stress.rename(index=lambda count: f"{count}-D"),
        "Stress-1",
        limit=LOW_STRESS,
    )


@claim(
    2,
    "The map is consistent across problems and scalings",
    "on every problem and scaling, the 45 distances between metrics correlate at 0.7 or more with "
    "the overall ones",
)
def consistent(evidence: Evidence) -> Result:
    views = evidence.distances_by_problem | {
        f"{name} scaling": distances
        for name, distances in evidence.distances_by_scaling.items()
        if name != evidence.scaling
    }
    overall = evidence.distances
    pairs = np.triu_indices(len(overall), 1)
    distances = [
        each.reindex_like(overall).to_numpy()[pairs] for each in (overall, *views.values())
    ]
    agreement = pd.Series(np.corrcoef(distances)[0, 1:], list(views))
    met = agreement >= CONSISTENT
    return Result(
        f"{met.sum()} of {len(met)} correlations with the overall map reach {CONSISTENT}; the "
        f"lowest is {agreement.min():.2f} ({agreement.idxmin()}).",
        {f"{name} agrees": is_met for name, is_met in met.items()},
        agreement.to_frame("correlation"),
        "Correlation with the overall distances",
        limit=CONSISTENT,
    )


@claim(
    3,
    "ROC AUC, average precision (PERF) and break-even point cluster",
    "their mean distance to each other is below each one's mean distance to the other seven",
)
def ordering_clusters(evidence: Evidence) -> Result:
    within = _within_ordering(evidence)
    outward = evidence.distances.loc[ORDERING].drop(columns=ORDERING).mean(axis=1)
    figures = {"among the three": within} | {
        f"{NAMES[m]} to the rest": d for m, d in outward.items()
    }
    return Result(
        f"They lie {within:.2f} apart on average, and {outward.min():.2f} to {outward.max():.2f} "
        "from the other seven.",
        {f"{NAMES[m]} is nearer to its family": within < far for m, far in outward.items()},
        pd.Series(figures).to_frame("distance"),
        "Mean distance",
        focus=("among the three",),
    )


@claim(
    4,
    "Calibration error is far from the ordering metrics, and nearest to root mean squared error "
    "and cross-entropy",
    "it has the largest mean distance to the three ordering metrics, and its nearest metric is "
    "root mean squared error or cross-entropy",
)
def cal_is_apart(evidence: Evidence) -> Result:
    to_ordering = evidence.distances[ORDERING].drop(index=ORDERING).mean(axis=1)
    to_cal = _neighbors(evidence, "CAL")
    nearest = to_cal.index[0]
    return Result(
        f"The farthest from the ordering metrics is {NAMES[to_ordering.idxmax()]}, at "
        f"{to_ordering.max():.2f}. The nearest to calibration error is {NAMES[nearest]}, "
        f"at {to_cal.iloc[0]:.2f}.",
        {
            "it is farthest from the ordering metrics": to_ordering.idxmax() == "CAL",
            "its nearest is root mean squared error or cross-entropy": nearest in ("RMS", "MXE"),
        },
        pd.DataFrame(
            {"to calibration error": to_cal, "to the ordering metrics": to_ordering}
        ).reindex(["CAL", *to_cal.index]),
        "Distance",
        focus=("CAL", "RMS", "MXE"),
    )


@claim(
    5,
    "Root mean squared error is close to cross-entropy, but more central",
    "it is one of the two metrics nearest to cross-entropy, and has a smaller mean distance to "
    "the other metrics",
)
def rms_is_central(evidence: Evidence) -> Result:
    to_mxe, to_rest = _neighbors(evidence, "MXE"), mean_with_others(evidence.distances)
    return Result(
        f"Cross-entropy is nearest to {' and '.join(to_mxe.index[:2].map(NAMES))}. Its mean "
        f"distance to the others is {to_rest['MXE']:.2f}, against {to_rest['RMS']:.2f} for root "
        "mean squared error.",
        {
            "it is among cross-entropy's two nearest": "RMS" in to_mxe.index[:2],
            "it is more central": to_rest["RMS"] < to_rest["MXE"],
        },
        pd.DataFrame({"to cross-entropy": to_mxe, "to the rest, on average": to_rest}).reindex(
            ["MXE", *to_mxe.index]
        ),
        "Distance",
        focus=("RMS", "MXE"),
    )


@claim(
    6,
    "Accuracy and F1 cluster loosely",
    "their distance exceeds the mean among the ordering metrics",
)
def threshold_is_loose(evidence: Evidence) -> Result:
    apart, within = evidence.distances.at["ACC", "FSC"], _within_ordering(evidence)
    return Result(
        f"They lie {apart:.2f} apart, against {within:.2f} among the ordering metrics.",
        {"they are farther apart than the ordering metrics": apart > within},
        pd.Series({"accuracy to F1": apart, "among the ordering metrics": within}).to_frame(
            "distance"
        ),
        "Distance",
        focus=("accuracy to F1",),
    )


@claim(
    7,
    "Lift behaves like an ordering metric",
    "it is closer on average to the three ordering metrics than to accuracy and F1",
)
def lift_orders(evidence: Evidence) -> Result:
    to_lift = _neighbors(evidence, "LFT")
    ordering, threshold = to_lift[ORDERING].mean(), to_lift[["ACC", "FSC"]].mean()
    return Result(
        f"Lift lies {ordering:.2f} from the ordering metrics and {threshold:.2f} from accuracy "
        "and F1.",
        {"it is closer to the ordering metrics": ordering < threshold},
        to_lift[to_lift.index.isin([*ORDERING, "ACC", "FSC"])].to_frame("distance"),
        "Distance to lift",
        focus=tuple(ORDERING),
    )


@claim(
    8,
    "Accuracy, ROC AUC and root mean squared error best represent their families",
    "in its family, each has the highest mean rank correlation with the other nine",
)
def representatives(evidence: Evidence) -> Result:
    expected = {"threshold": "ACC", "ordering": "AUC", "probability": "RMS"}
    means = evidence.mean_correlations
    families = means.groupby(lambda metric: STANDARD[metric].family)
    best = families.idxmax()
    leaders = ", ".join(f"{NAMES[best[family]]} ({family})" for family in expected)
    return Result(
        f"The best of each family: {leaders}.",
        {f"{NAMES[m]} leads its family": best[name] == m for name, m in expected.items()},
        pd.concat(families.get_group(name) for name in expected).to_frame("correlation"),
        "Mean rank correlation",
        focus=tuple(expected.values()),
    )


@claim(9, "SAR correlates best with the others", "it has the highest mean rank correlation")
def sar_correlates(evidence: Evidence) -> Result:
    means = evidence.mean_correlations
    rival = means.drop("SAR").idxmax()
    return Result(
        f"SAR's mean rank correlation is {means['SAR']:.3f}; the best of the others is "
        f"{means[rival]:.3f} ({NAMES[rival]}).",
        {"SAR's is the highest": means.idxmax() == "SAR"},
        means.to_frame("correlation"),
        "Mean rank correlation",
        focus=("SAR",),
    )


@claim(
    10,
    "SAR selects models little better than root mean squared error",
    "their mean regrets differ by less than 0.02",
)
def sar_chooses(evidence: Evidence) -> Result:
    means = regret(evidence.trials).mean(axis=1).sort_values()
    return Result(
        f"The mean regret is {means['SAR']:.3f} for SAR and {means['RMS']:.3f} for root mean "
        "squared error.",
        {f"they differ by less than {SMALL_GAP}": abs(means["SAR"] - means["RMS"]) < SMALL_GAP},
        means.to_frame("regret"),
        "Mean regret",
        focus=("SAR", "RMS"),
    )


def _within_ordering(evidence: Evidence) -> float:
    return between_pairs(evidence.distances.loc[ORDERING, ORDERING]).mean()


def _neighbors(evidence: Evidence, metric: str) -> pd.Series:
    return evidence.distances[metric].drop(metric).sort_values()

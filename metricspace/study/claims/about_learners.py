"""Claims 11 to 17: what the learners, calibration and ensembles achieve."""

import pandas as pd

from metricspace.metrics.standard import TEN
from metricspace.study.claims.about_metrics import SMALL_GAP
from metricspace.study.claims.claim import NAMES, Result, claim
from metricspace.study.claims.evidence import Evidence
from metricspace.wording import listing, ordinal

MARGIN_METHODS = ("SVM", "BST-DT", "BST-STMP")
TENFOLD = 10


@claim(11, "No learner dominates", "no learner wins every metric, or every problem")
def none_dominates(evidence: Evidence) -> Result:
    by_problem = evidence.learners_by_problem.mean(axis=1).unstack("problem")
    wins = pd.DataFrame(
        {
            "metrics": evidence.learners.idxmax().value_counts(),
            "problems": by_problem.idxmax().value_counts(),
        }
    )
    wins = wins.reindex(evidence.learners.index).fillna(0).astype(int)
    most, total = wins.max(), wins.sum()
    winners = wins.idxmax().replace(NAMES)
    return Result(
        f"No learner wins more than {most['metrics']} of {total['metrics']} metrics "
        f"({winners['metrics']}) or {most['problems']} of {total['problems']} problems "
        f"({winners['problems']}).",
        {f"none wins all {kind}": most[kind] < total[kind] for kind in wins},
        wins,
        "Wins",
    )


@claim(
    12,
    "Boosted trees rank well but give poor probabilities",
    "they win at least five of the six threshold and ordering metrics, and are not in the top "
    "three on root mean squared error or cross-entropy",
)
def boosting_orders(evidence: Evidence) -> Result:
    places = evidence.learners.rank(ascending=False, method="min").astype(int).loc["BST-DT"]
    won = int((places[list(TEN[:6])] == 1).sum())
    return Result(
        f"They win {won} of the six threshold and ordering metrics, and come "
        f"{ordinal(places['RMS'])} on root mean squared error and {ordinal(places['MXE'])} on "
        "cross-entropy.",
        {"they win five of the six": won >= 5}
        | {f"not in the top three on {NAMES[m]}": places[m] > 3 for m in ("RMS", "MXE")},
        places.to_frame("place"),
        "Rank of boosted trees among the seven learners",
    )


@claim(
    13,
    "SVMs and neural nets tie for first, with bagged trees close behind",
    "in the mean over metrics they are the top two, within 0.02 of each other, and bagged trees "
    "are third",
)
def svms_and_nets_lead(evidence: Evidence) -> Result:
    means = evidence.learners.mean(axis=1)
    gap = abs(means["SVM"] - means["ANN"])
    leaders = listing([f"{NAMES[key]} ({mean:.3f})" for key, mean in means.head(3).items()])
    return Result(
        f"The top three are {leaders}. SVMs and neural nets are {gap:.3f} apart.",
        {
            "SVMs and neural nets are the top two": set(means.index[:2]) == {"SVM", "ANN"},
            f"they are within {SMALL_GAP}": gap <= SMALL_GAP,
            "bagged trees are third": means.index[2] == "BAG-DT",
        },
        means.to_frame("score"),
        "Mean normalized score",
        focus=("SVM", "ANN", "BAG-DT"),
    )


@claim(
    14,
    "Boosted stumps trail boosted trees; nearest neighbours and single trees are not competitive",
    "in the mean over metrics, stumps are below boosted trees, and neither nearest neighbours "
    "nor single trees are in the top three",
)
def stragglers(evidence: Evidence) -> Result:
    means = evidence.learners.mean(axis=1)
    places = {learner: means.index.get_loc(learner) + 1 for learner in ("KNN", "DT")}
    return Result(
        f"Stumps score {means['BST-STMP']:.3f} and boosted trees {means['BST-DT']:.3f}. Nearest "
        f"neighbours come {ordinal(places['KNN'])} and single trees {ordinal(places['DT'])}.",
        {"stumps trail boosted trees": means["BST-STMP"] < means["BST-DT"]}
        | {f"{NAMES[key]} are not in the top three": place > 3 for key, place in places.items()},
        means.to_frame("score"),
        "Mean normalized score",
        focus=("BST-STMP", "BST-DT", "KNN", "DT"),
    )


@claim(
    15,
    "Bagging cuts a tree's calibration error tenfold and raises its Q-score",
    "100 bagged unpruned trees beat a single tree on calibration error and Q-score on every "
    "problem, and divide the calibration error by a median of 10 or more",
)
def bagging_calibrates(evidence: Evidence) -> Result:
    gains = {}
    for each in evidence.problems:
        tree, bag = each.tree_and_bag.to_dict("records")
        factor = {"CAL": tree["CAL"] / bag["CAL"], "SLQ": bag["SLQ"] / tree["SLQ"]}
        gains[each.population.problem] = factor
    factors = pd.DataFrame(gains).T
    better, median = (factors > 1).sum(), factors["CAL"].median()
    return Result(
        f"Bagging improves calibration error on {better['CAL']} of {len(factors)} problems, by a "
        f"median factor of {median:.1f}, and the Q-score on {better['SLQ']}.",
        {f"better {NAMES[m]} on every problem": better[m] == len(factors) for m in factors}
        | {"the median factor is 10 or more": median >= TENFOLD},
        factors,
        "Times better than one tree",
        limit=TENFOLD,
    )


@claim(
    16,
    "Platt scaling repairs the probabilities of SVMs and boosting",
    "it improves root mean squared error and cross-entropy of the selected SVM, boosted trees and "
    "boosted stumps",
)
def platt_repairs(evidence: Evidence) -> Result:
    chosen = evidence.learners_by_calibration
    scores = pd.DataFrame(
        {
            f"{NAMES[learner]}: {NAMES[metric]}": {
                "uncalibrated": chosen.at[("none", learner), metric],
                "with Platt": chosen.at[("platt", learner), metric],
            }
            for learner in MARGIN_METHODS
            for metric in ("RMS", "MXE")
        }
    ).T
    gains = scores["with Platt"] - scores["uncalibrated"]
    return Result(
        f"It improves {(gains > 0).sum()} of {len(gains)} normalized scores, with changes from "
        f"{gains.min():+.2f} to {gains.max():+.2f}.",
        {f"{name} improves": gain > 0 for name, gain in gains.items()},
        scores,
        "Normalized score",
    )


@claim(
    17,
    "Ensemble selection beats the best single model",
    "it does so for most pairs of a problem and a metric",
)
def ensembles_win(evidence: Evidence) -> Result:
    # The ensembles draw on all eleven learners, so the single model is chosen from all of them too.
    gains = evidence.ensemble_selection - evidence.best_single
    wins, cells = (gains > 0).sum(), int(gains.count().sum())
    return Result(
        f"It beats the model selected on the validation set for {wins.sum()} of {cells} "
        "problem–metric pairs.",
        {"it wins for most pairs": wins.sum() > cells / 2},
        wins.to_frame("problems"),
        "Problems on which the ensemble wins",
        limit=len(gains) / 2,
    )

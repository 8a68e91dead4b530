"""Our learner tables and best scores beside those that the original authors published."""

from dataclasses import dataclass

import pandas as pd

from metricspace.locations import DATA_FOLDER
from metricspace.metrics.standard import STANDARD
from metricspace.study.claims.evidence import ORIGINAL_LEARNERS, Evidence
from metricspace.study.grading import NAME_SUFFIXES

_OUR_NAMES = {
    "ROC": "AUC",
    "ENS.SEL.": "ENS-SEL",
    "AVG_ALL": "AVG-ALL",
    "LR": "LOGREG",
    "PLT": "platt",
    "ISO": "isotonic",
    "ADULT": "adult",
    "COVTYPE": "covertype",
    "LETTER.p1": "letter-o",
    "LETTER.p2": "letter-am",
    "HS": "hyperspectral",
}


@dataclass(frozen=True)
class Tables:
    """Normalized scores with the same rows and columns; the last column is MEAN."""

    ours: pd.DataFrame
    theirs: pd.DataFrame
    agreement: pd.Series  # by column: the rank correlation of the single learners


def against_2004(evidence: Evidence) -> Tables:
    """Put our scores of learners and ensembles beside Table 1 of the ICML 2004 paper."""
    theirs = _published("icml04_learners").set_index("name")
    combined = {
        "ENS-SEL": evidence.ensemble_selection.mean(),
        "BEST": evidence.best_single.mean(),
        "AVG-ALL": evidence.average_of_all.mean(),
    }
    ours = pd.concat([pd.DataFrame(combined).T, evidence.learners])
    ours["MEAN"] = ours.drop(columns="SAR").mean(axis=1)  # as theirs leaves SAR out
    return _side_by_side(ours, theirs, ranked=list(ORIGINAL_LEARNERS))


def against_2006(evidence: Evidence) -> Tables:
    """Put our scores beside Table 2 of the ICML 2006 paper, by learner and calibration."""
    theirs = _published("icml06_learners").set_index(["CAL", "MODEL"]).drop(columns="OPT-SEL")
    ours = evidence.learners_by_calibration[theirs.columns.drop("MEAN")]
    ours = ours.assign(MEAN=ours.mean(axis=1))
    for table in (ours, theirs):
        table.index = [learner + NAME_SUFFIXES[how] for how, learner in table.index]
    return _side_by_side(ours, theirs, ranked=[row for row in theirs.index if row in ours.index])


def best_scores(evidence: Evidence) -> pd.DataFrame:
    """Tabulate the best raw test score of any model or ensemble: ours, theirs and our advantage."""
    tests = {each.problem: each.test for each in evidence.populations}
    table = _published("icdm06_best_scores").rename(columns={"best": "theirs"})
    table = table[table["problem"].isin(tests)]
    ours = [
        tests[problem][metric].agg("max" if STANDARD[metric].higher_is_better else "min")
        for problem, metric in zip(table["problem"], table["metric"], strict=True)
    ]
    table = table.assign(ours=ours)[["problem", "metric", "ours", "theirs"]]
    signs = [STANDARD[metric].sign for metric in table["metric"]]
    return table.assign(advantage=(table["ours"] - table["theirs"]) * signs)


def _published(name: str) -> pd.DataFrame:
    table = pd.read_csv(DATA_FOLDER / "published" / f"{name}.csv")
    return table.rename(columns=_OUR_NAMES).replace(_OUR_NAMES)


def _side_by_side(ours: pd.DataFrame, theirs: pd.DataFrame, ranked: list) -> Tables:
    ours = ours.loc[ours.index.isin(theirs.index), theirs.columns]
    ours = ours.sort_values("MEAN", ascending=False)
    agreement = ours.loc[ranked].rank().corrwith(theirs.loc[ranked].rank())
    return Tables(ours, theirs.reindex(ours.index), agreement)

"""Each rule on made-up tables that meet it and that do not, and the evidence on the real study."""

from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from scipy.spatial.distance import pdist, squareform
from scipy.stats import spearmanr

from metricspace.analyses import findings, metric_map
from metricspace.analyses.findings import FindingsParams, bagging
from metricspace.analyses.metric_map import (
    MetricMapParams,
)
from metricspace.analyses.samples import samples
from metricspace.analyses.scope import Selection
from metricspace.locations import APP_FOLDER
from metricspace.metrics.standard import STANDARD, TEN
from metricspace.problems.records import NewModel
from metricspace.space.distances import metric_distances
from metricspace.space.population import in_calibration
from metricspace.space.trials import Trial
from metricspace.study.claims.evidence import ORIGINAL_LEARNERS
from metricspace.study.claims.verdicts import CLAIMS
from metricspace.study.datasets import bundled_ids
from metricspace.workspace.explorer import Explorer
from metricspace.workspace.storage.catalog import Catalog

# A map as the paper describes it.
POINTS = {
    "ACC": (0, 3), "FSC": (-2, 3), "LFT": (0, 0.5),
    "AUC": (0, 0), "APR": (0.3, 0), "BEP": (-0.3, 0),
    "RMS": (3, 3), "MXE": (4, 3.5), "CAL": (6, 5), "SAR": (1, 1.5),
}  # fmt: skip
MEANS = {
    "SVM": 0.91,
    "ANN": 0.9,
    "BAG-DT": 0.88,
    "KNN": 0.84,
    "BST-DT": 0.8,
    "DT": 0.7,
    "BST-STMP": 0.6,
}


def verdict(number, **evidence):
    return CLAIMS[number - 1].judge(SimpleNamespace(**evidence)).verdict


def distances(points=POINTS, **moved):
    return pd.DataFrame(squareform(pdist(list((points | moved).values()))), TEN, TEN)


def learners(**changed):
    means = pd.Series(MEANS | {k.replace("_", "-"): v for k, v in changed.items()})
    return pd.DataFrame(dict.fromkeys(TEN, means.sort_values(ascending=False)))


def test_the_claims_are_numbered_in_order():
    assert [claim.number for claim in CLAIMS] == list(range(1, 18))


@pytest.mark.parametrize(
    ("number", "moved", "expected"),
    [
        (3, {"BEP": (-30, 0)}, "partly"),
        (4, {"CAL": (-6, 5)}, "partly"),
        (4, {"CAL": (0, 1)}, "fails"),
        (5, {"RMS": (4, 3.5), "MXE": (3, 3)}, "partly"),
        (5, {"RMS": (-9, 9)}, "fails"),
        (6, {"FSC": (0.1, 3)}, "fails"),
        (7, {"LFT": (-1, 3)}, "fails"),
    ],
)
def test_claims_about_the_map_follow_the_map(number, moved, expected):
    assert verdict(number, distances=distances()) == "holds"
    assert verdict(number, distances=distances(**moved)) == expected


def test_one_dimension_is_too_few_and_nine_too_many():
    line = distances({metric: (place,) for place, metric in enumerate(TEN)})
    simplex = pd.DataFrame(1 - np.eye(10), TEN, TEN)
    assert verdict(1, distances_by_scaling={"a": distances()}) == "holds"
    assert verdict(1, distances_by_scaling={"a": distances(), "b": line}) == "partly"
    assert verdict(1, distances_by_scaling={"a": simplex, "b": line}) == "fails"


def test_one_problem_with_another_map_breaks_consistency():
    same, other = pd.DataFrame(POINTS), pd.DataFrame(POINTS).set_axis(np.roll(TEN, 4), axis=1)
    scalings = {"std": distances(), "rank": distances()}
    for scores, expected in ((same, "holds"), (other, "partly")):
        by_problem = {"a": metric_distances([same]), "b": metric_distances([scores])}
        evidence = {"distances_by_problem": by_problem, "distances_by_scaling": scalings}
        assert verdict(2, distances=distances(), scaling="normalized", **evidence) == expected


def test_claims_about_correlation():
    means = pd.Series(0.5, TEN)
    means[["ACC", "AUC", "RMS", "SAR"]] = 0.7, 0.7, 0.7, 0.8
    assert [verdict(number, mean_correlations=means) for number in (8, 9)] == ["holds", "holds"]
    means["APR"] = 0.9
    assert [verdict(number, mean_correlations=means) for number in (8, 9)] == ["partly", "fails"]


@pytest.mark.parametrize(("second", "expected"), [(0.99, "holds"), (0.97, "fails")])
def test_sar_and_rms_must_choose_about_as_well(second, expected):
    validation = pd.DataFrame({"SAR": [1, 0], "RMS": [0, 1]}, dtype=float)
    test = pd.DataFrame({"SAR": [1, second], "RMS": [1, second]})
    assert verdict(10, trials=[Trial("a", None, validation, test)]) == expected


def test_claims_about_the_learners_order():
    assert [verdict(number, learners=learners()) for number in (13, 14)] == ["holds", "holds"]
    assert verdict(13, learners=learners(SVM=0.95)) == "partly"
    assert verdict(13, learners=learners(KNN=0.99, SVM=0.5, DT=0.98)) == "fails"
    assert verdict(14, learners=learners(KNN=0.89)) == "partly"

    table = learners()
    assert verdict(12, learners=table) == "partly"
    table.loc["BST-DT", list(TEN[:5])] = 1
    assert verdict(12, learners=table) == "holds"

    def by_problem(*tables):
        return pd.concat(dict(enumerate(tables)), names=["problem"])

    assert verdict(11, learners=learners(), learners_by_problem=by_problem(learners())) == "fails"
    mixed = by_problem(learners(), learners(DT=1))
    assert verdict(11, learners=table, learners_by_problem=mixed) == "holds"


def test_platt_must_repair_all_three():
    def judged(platt):
        return verdict(16, learners_by_calibration=pd.concat({"none": learners(), "platt": platt}))

    assert judged(learners() + 0.05) == "holds"
    assert judged(learners(SVM=0.99)) == "partly"
    assert judged(learners()) == "fails"


@pytest.mark.parametrize(("gains", "expected"), [([1, 1, 1, -1], "holds"), ([1, 1, 0, 0], "fails")])
def test_ensembles_must_win_most_cells_outright(gains, expected):
    single = pd.DataFrame(np.zeros((2, 2)))
    assert (
        verdict(17, ensemble_selection=single + np.reshape(gains, (2, 2)), best_single=single)
        == expected
    )


class Memory(dict):
    def get(self, key, *, version=""):
        return super().get((key, version))

    def set(self, key, value, *, version=""):
        self[key, version] = value


@pytest.fixture(scope="module")
def bundled(tmp_path_factory):
    return Explorer(Catalog(tmp_path_factory.mktemp("workspace")), Memory())


def original_seven(explorer, problem):
    table = explorer.catalog.table(problem)
    keep = table.models["learner"].isin(ORIGINAL_LEARNERS) & in_calibration(table.models, "default")
    return table.test.loc[keep, list(TEN)] * [STANDARD[metric].sign for metric in TEN]


def test_correlations_are_scipys_on_the_original_learners(bundled):
    matrix = np.mean(
        [spearmanr(original_seven(bundled, each))[0] for each in bundled_ids()], axis=0
    )
    figures = (
        bundled.run(findings.run, Selection(), FindingsParams())
        .claims[8]
        .result.figures["correlation"]
    )
    assert figures[list(TEN)].to_numpy() == pytest.approx((matrix.sum(axis=1) - 1) / 9)


@pytest.mark.parametrize("floor", [True, False])
def test_distances_are_those_of_the_map_of_the_original_learners(bundled, floor):
    shown = bundled.run(
        metric_map.run,
        Selection(scaling="normalized", learners=ORIGINAL_LEARNERS, floor=floor),
        MetricMapParams(),
    ).distances
    finding = bundled.run(findings.run, Selection(), FindingsParams()).claims[3]
    to_cal = (
        (finding.result if floor else finding.unclipped).figures["to calibration error"].dropna()
    )
    assert to_cal.to_numpy() == pytest.approx(shown["CAL"][to_cal.index].to_numpy())


def test_the_verdicts_on_rank_read_the_map_on_rank(bundled):
    shown = bundled.run(
        metric_map.run, Selection(scaling="rank", learners=ORIGINAL_LEARNERS), MetricMapParams()
    )
    to_cal = (
        bundled.run(findings.run, Selection(), FindingsParams())
        .claims[3]
        .on_rank.figures["to calibration error"]
        .dropna()
    )
    assert to_cal.to_numpy() == pytest.approx(shown.distances["CAL"][to_cal.index].to_numpy())


def test_shuffling_leaves_only_each_metrics_mean_and_spread(bundled):
    found = samples(bundled.scope(Selection(learners=ORIGINAL_LEARNERS)))
    pairs = [each.values[["AUC", "MXE"]] for each in found]
    squares = [np.ptp(each.mean()) ** 2 + each.var(ddof=0).sum() for each in pairs]
    control = bundled.run(findings.run, Selection(), FindingsParams()).control["shuffled"]
    assert control["normalized", "AUC", "MXE"] == pytest.approx(np.mean(squares) ** 0.5, abs=0.01)


def test_a_close_verdict_is_what_the_other_six_problems_give(bundled):
    scope = bundled.scope(Selection())
    six = tuple(each for each in scope.study(False) if each.problem.id != "letter-o")
    without = findings.run(replace(scope, study=lambda multiclass: six), FindingsParams()).claims
    claims = bundled.run(findings.run, Selection(), FindingsParams()).claims
    expected = [each.changes_without.get("letter-o", each.verdict) for each in claims]
    assert [each.verdict for each in without] == expected != [each.verdict for each in claims]


def test_bagging_is_judged_on_one_unpruned_tree_and_a_hundred(bundled):
    found = bundled.run(findings.run, Selection(), FindingsParams())
    adult = bundled.load("adult")
    example = bagging(adult)
    tree, bag = (
        adult.model(name).scores["test"]["CAL"] for name in ("DT gini", "BAG-DT 100 trees gini")
    )
    assert example.models["CAL"].tolist() == [tree, bag]
    assert found.claims[14].result.figures.at["adult", "CAL"] == pytest.approx(tree / bag)
    assert found.claims[14].unclipped is None
    assert set(example.reliability["model"]) == set(example.models.index)


def test_published_figures_are_matched_with_ours(bundled):
    found = bundled.run(findings.run, Selection(), FindingsParams())
    early, late = found.published["2004"], found.published["2006"]
    assert (early.theirs.at["SVM", "AUC"], early.theirs.at["ENS-SEL", "MEAN"]) == (0.962, 0.969)
    assert late.theirs.at["LOGREG + isotonic", "RMS"] == 0.608
    assert (len(early.ours), len(late.ours)) == (10, 30)
    seven = list(ORIGINAL_LEARNERS)
    expected = spearmanr(early.ours["MEAN"][seven], early.theirs["MEAN"][seven])[0]
    assert early.agreement["MEAN"] == pytest.approx(expected)

    best = found.best_scores.set_index(["problem", "metric"]).loc["letter-o", "RMS"]
    ours = bundled.catalog.table("letter-o").test["RMS"].min()
    assert best.tolist() == pytest.approx([ours, 0.067, 0.067 - ours])


def test_an_upload_changes_no_finding(bundled, explorer):
    perfect = {metric: float(STANDARD[metric].higher_is_better) for metric in TEN}
    scores = {"test": perfect, "validation": perfect}
    explorer.catalog.add_models("adult", [NewModel("Mine", "upload", scores, learner="SVM")])
    before, after = (
        bundled.run(findings.run, Selection(), FindingsParams()),
        explorer.run(findings.run, Selection(), FindingsParams()),
    )
    assert after.best_scores.equals(before.best_scores)
    for one, other in zip(before.claims, after.claims, strict=True):
        assert one.result.figures.equals(other.result.figures)


def test_the_manual_gives_the_computed_verdicts(bundled):
    manual = (APP_FOLDER / "docs" / "study.md").read_text(encoding="utf-8")
    found = bundled.run(findings.run, Selection(), FindingsParams())
    for each in found.claims:
        checks = [result.verdict if result else "–" for result in each.checks.values()]
        verdict = each.verdict + " (close)" * each.is_close
        cells = [str(each.number), each.claim, verdict, *checks, each.result.summary]
        assert f"| {' | '.join(cells)} |" in manual
    for sentence in (found.headline, found.close_calls, found.against_chance):
        assert sentence in " ".join(manual.split())
    readme = (APP_FOLDER / "README.md").read_text(encoding="utf-8")
    assert found.close_calls in " ".join(readme.split())

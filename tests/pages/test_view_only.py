"""What a view-only token sees of a user's problem, on every page that there is or will be.

Two problems differ only in which row of a step has which score. A curve that is the same for both
has no finer steps.
"""

import io
import json
import re
import threading
from secrets import token_hex

import numpy as np
import pandas as pd
import pytest

from metricspace.analyses.coarsened import STEP_ROWS, pool
from metricspace.metrics.rows import Rows
from metricspace.server.context import EXTENSION
from metricspace.server.flask_app import create_server
from metricspace.server.settings import Settings
from metricspace.server.tokens import create_token
from metricspace.workspace.calibrated_versions import add_calibrated
from metricspace.workspace.ensembles import save_ensemble, start_search
from metricspace.workspace.jobs import start_job
from pages import PAGES
from tests.made_up import add_problem, finished, noisy_models
from tests.multiclass import CLASSES
from tests.pages.screen import Screen

pytestmark = pytest.mark.slow

ROWS, VALIDATION = 1200, 600
# A longer series is a curve. A shorter one is of scores: a value a model, a metric or a slice.
MOST_SCORES = 25
# A long series of scores: a point a metric, in the map of each bundled problem.
OF_SCORES = {"metric-space-problems"}
QUERIES = {"/select": ["&goal=cost&fp=1&fn=3", "&threshold=0.3"]}


def shuffled_within_steps(labels, scores):
    shuffled, random = scores.copy(), np.random.default_rng(0)
    for part in np.split(np.arange(ROWS), [VALIDATION]):
        pooled = pool(Rows(labels[part]), scores[part], 0.5)
        for value in np.unique(pooled):
            own = part[pooled == value]
            shuffled[own] = random.permutation(scores[own])
    return shuffled


@pytest.fixture
def twins(explorer):
    """Each problem's id with its models' ids, and all the rows' scores."""
    random = np.random.default_rng(0)
    # The truth has cliffs, which only an isotonic calibrator fits. So the rule of "a" has knots.
    models = {"a": random.random(ROWS)}
    rates = np.array([1, 0.05, 0.95, 0])[np.searchsorted([0.01, 0.5, 0.99], models["a"])]
    labels = random.random(ROWS) < rates
    for name, share in zip("bcdefghij", np.linspace(0.45, 0.85, 9), strict=True):
        models[name] = (1 - share) * models["a"] + share * random.random(ROWS)
    others = {name: shuffled_within_steps(labels, scores) for name, scores in models.items()}
    columns = {"slice:site": np.resize(["north", "south"], ROWS), "validation": VALIDATION}
    problems = {
        name: add_problem(explorer, labels, own, name=name, **columns)
        for name, own in (("one", models), ("two", others))
    }
    return problems, np.concatenate(list(models.values()))


@pytest.fixture
def class_twins(explorer):
    """The same for many classes. Each 20 rows have nearly the same scores, and so are a step."""
    random, step = np.random.default_rng(0), np.arange(ROWS) // STEP_ROWS
    truth = random.dirichlet(np.ones(3), ROWS // STEP_ROWS)
    labels = np.array([random.choice(3, p=each) for each in truth[step]])
    models = {}
    for name, share in zip("abcdefghij", np.linspace(0.1, 0.8, 10), strict=True):
        centres = (1 - share) * truth + share * random.dirichlet(np.ones(3), len(truth))
        centres[np.arange(len(truth)), centres.argmax(axis=1)] += 0.2  # every call is above 0.4
        centres[-1] = 0.40002, 0.33, 0.26998
        scores = (centres / centres.sum(axis=1, keepdims=True))[step]
        models[name] = scores.T + 1e-5 * random.random((3, ROWS))
        # But for one, alone in its bin of confidence, whose sum is stored in 32 bits.
        models[name][0, -1] = np.float32(0.39999)
    within_steps = np.lexsort([random.random(ROWS), step])
    others = {name: scores[:, within_steps] for name, scores in models.items()}
    fields = {"slice:site": np.resize(["north", "south"], ROWS), "validation": VALIDATION}
    problems = {
        name: add_problem(explorer, labels, own, name=name, classes=CLASSES[:3], **fields)
        for name, own in (("one", models), ("two", others))
    }
    return problems, np.concatenate(list(models.values()), axis=None)


@pytest.fixture
def client_of(dashboard, explorer, monkeypatch):
    """Makes a client with a new token, on the workspace of the test's `explorer`."""
    guarded = dashboard.extensions[EXTENSION].settings.workspace
    own = create_server(Settings(workspace=explorer.catalog.workspace))
    monkeypatch.setitem(dashboard.extensions, EXTENSION, own.extensions[EXTENSION])

    def client_of(view_only):
        client, token = (
            dashboard.test_client(),
            create_token(guarded, token_hex(4), view_only=view_only),
        )
        client.environ_base["HTTP_AUTHORIZATION"] = f"Bearer {token}"
        return client

    return client_of


def seen(client, address):
    """By panel: its text, its figure and its CSV as one text, and its long series of numbers."""
    panels = {}
    for screen in Screen(client, address).each_tab():
        panels |= {each: shown_by(screen, each) for each in screen.panels() if each not in panels}
        assert screen.with_class("error") == [], address
    return panels


def shown_by(screen, panel):
    series = [each for trace in screen.traces(panel) for each in trace.values()]
    text = screen.text(panel) + json.dumps(series)
    if f'"{panel}-csv"' in json.dumps(screen[panel]) and not screen.text(f"{panel}-state"):
        text += (csv := screen.download(f"{panel}-csv"))
        series += pd.read_csv(io.StringIO(csv)).select_dtypes("number").T.to_numpy().tolist()
    lists = (each for each in series if isinstance(each, list) and len(each) > MOST_SCORES)
    return text, sorted(str(each) for each in lists if isinstance(each[0], int | float))


def quotes_a_score(text, scores):
    numbers = np.array(re.findall(r"\d\.\d{7,}", text), dtype=float)
    return bool(np.isin(numbers.round(9), scores.round(9)).any())


def leaking_panels(client, twins, paths):
    (problems, scores), leaks = twins, set()
    for path in paths:
        for query in QUERIES.get(path, [""]):
            address, twin = (
                f"{path.replace('<model>', ids[0])}?problem={problem}{query}"
                for problem, ids in problems.items()
            )
            shown = seen(client, address)
            leaks |= {panel for panel, (text, _) in shown.items() if quotes_a_score(text, scores)}
            if curves := {panel: series for panel, (_, series) in shown.items() if series}:
                others = seen(client, twin)
                leaks |= {panel for panel, series in curves.items() if series != others[panel][1]}
    return leaks - OF_SCORES


def test_no_panel_tells_a_row_from_the_others_of_its_step(client_of, twins):
    assert leaking_panels(client_of(view_only=True), twins, [page.path for page in PAGES]) == set()


def test_the_owners_panels_do_and_are_not_handed_on_by_the_cache(client_of, twins):
    paths = ["/select", "/model/<model>"]
    exact = {"select-thresholds", "select-rule", "model-report-reliability", "model-report-roc"}
    assert leaking_panels(client_of(view_only=False), twins, paths) >= exact
    assert leaking_panels(client_of(view_only=True), twins, paths[:1]) == set()


def test_nor_does_any_panel_of_many_classes(client_of, class_twins):
    paths = [page.path for page in PAGES]
    assert leaking_panels(client_of(view_only=True), class_twins, paths) == set()


def test_the_owners_panels_of_many_classes_do(client_of, class_twins):
    leaks = leaking_panels(client_of(view_only=False), class_twins, ["/curves", "/model/<model>"])
    assert leaks >= {"curves-roc", "curves-calibration", "model-report-reliability"}


def test_the_report_picks_on_pooled_scores(client_of, twins):
    exact, coarse = (
        Screen(client_of(view_only), "/select?problem=one").download("report")
        for view_only in (False, True)
    )
    assert "pooled in steps of 20 rows" in coarse and "pooled in steps" not in exact


def refusals(client, address, tried):
    """Follow every link to a file and press every new button in sight; list what is refused."""
    refused = []
    for screen in Screen(client, address).each_tab():
        for props in screen.in_sight():
            if "download" in props and client.get(props["href"]).status_code != 200:
                refused.append(props["href"])
        for button in reversed(screen.buttons()):  # one that starts afresh hides those below it
            name = str(button["id"])
            if name not in tried and not name.endswith(("-csv", "-latex")):  # see `shown_by`
                tried.add(name)
                screen["notifications"]["sendNotifications"] = []
                screen.set(button["id"], n_clicks=1)
                if screen["notifications"]["sendNotifications"] or screen.with_class("error"):
                    refused.append(name)
    return refused


def test_nothing_is_offered_that_is_then_refused(client_of, explorer):
    ids = add_problem(explorer, *noisy_models(400, a=1, b=1, c=2), validation=200)
    job = finished(explorer, start_search(explorer, ids[:2], "RMS")).id
    made = save_ensemble(explorer, job, name=""), add_calibrated(explorer, ids[0], "platt")
    explorer.catalog.delete_model(ids[2])
    explorer.catalog.save_metric("mine", {"kind": "blend", "name": "Mine", "weights": {"AUC": 1}})
    addresses = [f"/ensemble?problem=churn&search={job}"]
    addresses += [f"{page.path}?problem=churn" for page in PAGES if "<" not in page.path]
    addresses += [f"/model/{each}" for each in (ids[0], *made)]
    client, pressed = client_of(view_only=True), set()
    for address in addresses:
        assert refusals(client, address, pressed) == [], address
    assert pressed >= {"report", "rule-py"} and "ensemble-predictions" not in pressed


@pytest.mark.parametrize("view_only", [False, True])
def test_cancel_of_anothers_job_is_offered_only_to_those_who_may(client_of, explorer, view_only):
    add_problem(explorer, *noisy_models(400, a=1, b=1), validation=200)
    seen_running = threading.Event()
    job = start_job(explorer, "search", lambda report: {"waited": seen_running.wait(60)})
    screen = Screen(client_of(view_only), f"/ensemble?problem=churn&search={job}")
    seen_running.set()
    finished(explorer, job)
    assert not screen["search-running"]["hidden"]
    assert screen["search-cancel"]["hidden"] == view_only


def test_deleting_a_member_ends_a_search_but_not_a_saved_ensembles_rule(client_of, explorer):
    ids = add_problem(explorer, *noisy_models(400, a=1, b=1), validation=200)
    job = finished(explorer, start_search(explorer, ids, "RMS")).id
    saved, client = save_ensemble(explorer, job, name=""), client_of(view_only=False)
    search, report = f"/ensemble?problem=churn&search={job}", f"/model/{saved}"
    assert "Download predictions" in Screen(client, search).text()
    assert "Download the rule" in Screen(client, report).text()

    explorer.catalog.delete_model(ids[0])
    text = Screen(client, search).text()
    assert "needs 1 deleted model" in text and "Keep the ensemble" not in text
    screen = Screen(client, report)
    assert "Download the rule" in screen.text() and screen.with_class("error") == []


def test_the_api_gives_a_coarse_rule_and_an_exact_comparison(client_of, twins):
    owner, viewer = client_of(view_only=False), client_of(view_only=True)
    exact, coarse = (each.get("/api/v1/select?problem=one") for each in (owner, viewer))
    assert quotes_a_score(exact.text, twins[1]) and not quotes_a_score(coarse.text, twins[1])
    assert coarse.json["rule"]["calibrator"]["method"] == "isotonic"
    assert "pooled in steps of 20 rows" in " ".join(coarse.json["notices"])
    compare = "/api/v1/compare?problem=one&a=a&b=b"
    assert viewer.get(compare).json == owner.get(compare).json

"""What makes the pages plain to someone who sees them for the first time."""

import json

from dash import html
from sklearn.metrics import log_loss

from components.codes import explained
from tests.made_up import add_problem, noisy_models


def test_the_home_page_says_what_the_site_is_and_offers_two_ways_in(show):
    [welcome] = show("/").with_class("welcome")
    about, ways = welcome["children"]
    assert "which classifier is best" in about["props"]["children"]
    assert [each["props"]["href"] for each in ways["props"]["children"]] == ["/findings", "/upload"]


def test_a_code_is_explained_once_and_a_users_words_never():
    pieces = explained("“AUC king” leads BST-DT on MXE, and MXE-2 on MXE.")
    codes = [each for each in pieces if isinstance(each, html.Abbr)]
    assert [each.children for each in codes] == ["BST-DT", "MXE"]
    assert codes[0].title == "Boosted trees" and codes[0].tabIndex == 0
    text = "".join(getattr(each, "children", each) for each in pieces)
    assert text == "“AUC king” leads BST-DT on MXE, and MXE-2 on MXE."


def test_log_loss_is_given_in_nats_too(show, explorer):
    labels, models = noisy_models(400, only=1)
    add_problem(explorer, labels, models)
    nats = log_loss(labels, models["only"])
    assert f"({nats:.3f} nats)" in show("/curves?problem=churn").text("curves-scores")


def test_a_panel_in_a_tab_is_worked_out_when_the_tab_is_opened(show):
    screen = show("/choose?problem=adult")
    assert screen.traces("choose-a-metric-shrinking") == []
    [tabs] = screen.with_class("tabs")
    drawn = screen.set(tabs["id"], value="steadiness").traces("choose-a-metric-shrinking")
    linked = show("/choose?problem=adult&tab=steadiness").traces("choose-a-metric-shrinking")
    assert drawn == linked != []


def test_a_rare_selector_that_the_address_sets_is_in_sight(show):
    def is_open(query):
        return json.loads(show(f"/correlations?{query}")["more-options"]["aria-expanded"])

    assert is_open("calibration=platt") and not is_open("problem=adult")

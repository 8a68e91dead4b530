"""The page while its server does not answer."""

import pandas as pd
import pytest

from metricspace.server.tokens import create_token, revoke_token
from tests.browser.test_upload import drop
from tests.live_server import serving
from tests.made_up import add_problem, noisy_models


@pytest.fixture
def open_tab(open_tab):
    """Its tabs may complain of the failures that these tests cause."""
    tabs = []
    yield lambda url: tabs.append(open_tab(url)) or tabs[-1]
    expected = ("ERR_INTERNET_DISCONNECTED", "401", "500")
    for tab in tabs:
        tab.faults = [each for each in tab.faults if not any(text in each for text in expected)]


def is_greyed(tab):
    return tab.page.locator(".answer").evaluate("one => getComputedStyle(one).filter") != "none"


def test_old_answers_are_marked_and_renewed_and_no_action_is_sent_twice(tab, explorer):
    add_problem(explorer, *noisy_models(300, a=0.5, b=2))
    page, banner = tab.page, tab.page.locator("#connection")
    before = tab.open("/select?problem=churn&goal=cost").text(".answer")

    page.context.set_offline(True)
    tab.field("Cost of a false negative").fill("9")
    banner.get_by_text("cannot be reached").wait_for()
    assert is_greyed(tab)
    page.context.set_offline(False)
    banner.wait_for(state="hidden")
    assert tab.settle().text(".answer") != before and not is_greyed(tab)

    page.context.set_offline(True)
    page.get_by_role("link", name="Upload").click()
    banner.wait_for()
    page.context.set_offline(False)
    page.get_by_label("Delete the problem Churn").wait_for()

    tab.settle().page.context.set_offline(True)
    page.get_by_label("Delete the problem Churn").click()
    banner.wait_for()
    page.context.set_offline(False)
    banner.get_by_text("try it again").wait_for()
    assert explorer.catalog.problem("churn").name == "Churn"

    # An error goes with the next action.
    page.get_by_label("Rename the problem Churn").click()
    tab.settle().field("Name").fill("Adult")
    assert tab.press("Save").page.locator(".mantine-Notification-root").is_visible()
    tab.field("Name").fill("Renamed")
    tab.press("Save").page.locator(".mantine-Notification-root").wait_for(
        state="hidden", timeout=5000
    )
    assert not banner.is_visible()


def test_add_waits_for_the_network_and_a_revoked_token_leads_back_through_sign_in(
    open_tab, tmp_path
):
    workspace, (labels, models) = tmp_path / "workspace", noisy_models(200, score=1)
    with serving(workspace, token="a-token-for-the-owner-alone") as server:
        tab = open_tab(server.url).open(f"/upload?token={create_token(workspace, 'ann')}")
        page, banner = tab.page, tab.page.locator("#connection")
        drop(tab, pd.DataFrame({"label": labels.astype(int), **models}))
        page.context.set_offline(True)
        page.get_by_role("button", name="Add 1 model").click()
        banner.get_by_text("may not have been carried out").wait_for()
        page.context.set_offline(False)
        banner.get_by_text("try it again").wait_for()
        page.get_by_role("button", name="Add 1 model").click()
        page.wait_for_url("**/model/*")

        tab.settle().press("Curves")
        revoke_token(workspace, "ann")
        tab.choose("Problem", "Telescope")
        assert "no longer signed in" in banner.inner_text() and is_greyed(tab)
        banner.get_by_role("button", name="Sign in").click()
        page.locator("input[name=token]").fill(create_token(workspace, "bob"))
        page.keyboard.press("Enter")
        page.wait_for_url("**/curves?problem=telescope")
        assert "highest test ROC AUC" in tab.settle().text(".answer") and not is_greyed(tab)


def test_one_failed_request_greys_the_page_only_until_a_later_one_succeeds(tab):
    calls, banner = "**/_dash-update-component*", tab.page.locator("#connection")

    def fail_the_answer(route):
        if "correlations-answer" in route.request.post_data_json["output"]:
            route.fulfill(status=500, json={"error": "It broke."})
        else:
            route.continue_()

    tab.open("/correlations?problem=telescope").page.route(calls, fail_the_answer)
    tab.choose("Problem", "Adult")
    assert "It broke." in banner.inner_text()

    with tab.page.expect_download():
        tab.press("CSV")
    assert not is_greyed(tab) and banner.is_visible()  # the answer is still that of Telescope

    tab.page.unroute(calls)
    tab.choose("Problem", "Telescope")
    assert not is_greyed(tab) and not banner.is_visible()

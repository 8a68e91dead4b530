"""The page while its server does not answer."""

import pytest

from tests.made_up import add_problem, noisy_models

CALLBACKS = "**/_dash-update-component*"


@pytest.fixture
def tab(tab):
    yield tab
    expected = ("ERR_INTERNET_DISCONNECTED", "401")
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

    page.route(CALLBACKS, lambda route: route.fulfill(status=401, json={}))
    page.get_by_role("link", name="Curves").click()
    banner.get_by_role("button", name="Sign in").wait_for()
    assert is_greyed(tab)

"""A page whose analysis takes longer than a request waits."""

from tests.made_up import add_problem, noisy_models


def test_a_slow_page_shows_its_progress_and_then_the_answer_to_the_last_question(tab, explorer):
    add_problem(explorer, *noisy_models(40_000, **{f"model {n}": n / 8 for n in range(16)}))
    page, board = tab.page, tab.page.locator("#select-board")
    page.goto(f"{tab.url}/select?problem=churn&goal=cost")
    board.get_by_role("progressbar").wait_for()
    page.locator(".answer.pending").wait_for()

    tab.field("Cost of a false negative").fill("9")
    page.wait_for_url("**fn=9*")
    answer = tab.settle().text(".answer")
    assert tab.panels()["select-board"] == "drawn" and not board.get_by_role("progressbar").count()

    calls = []
    page.on("request", lambda request: calls.append(request.url))
    page.wait_for_timeout(1500)
    assert calls == []
    page.reload()
    assert tab.settle().text(".answer") == answer

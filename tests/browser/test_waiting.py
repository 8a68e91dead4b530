import json

from tests.live_server import wait_until

CALLS = "**/_dash-update-component*"


def test_a_panel_that_must_wait_looks_so_and_is_drawn_in_its_turn(tab):
    def answer(route):
        assert route.request.headers["prefer"] == "respond-async"
        if is_busy and "correlations-matrix-body" in route.request.post_data_json["output"]:
            route.fulfill(status=202, body=json.dumps({"text": "Resampling", "fraction": 0.25}))
        else:
            route.continue_()

    is_busy = True
    tab.page.route(CALLS, answer)
    tab.page.goto(f"{tab.url}/correlations?problem=telescope")
    tab.page.locator("#waiting").get_by_text("Resampling").wait_for()
    assert tab.page.locator("#waiting progress").evaluate("bar => bar.value") == 0.25
    says = "graph => getComputedStyle(graph, '::after').content"
    assert tab.page.locator("#correlations-matrix-body").evaluate(says) == '"Loading…"'

    is_busy = False
    assert tab.settle().panels()["correlations-matrix"] == "drawn"
    assert tab.page.locator("#correlations-matrix-body").evaluate(says) == "none"
    tab.page.locator("#waiting").wait_for(state="hidden")


def test_a_slow_server_is_asked_for_progress_one_question_at_a_time(tab):
    def answer(route):
        output = route.request.post_data_json["output"]
        if "selecting-bar" in output:
            asked.append(route)
        elif "selecting-done" in output:
            route.fulfill(status=202, body=json.dumps({"text": "Busy", "fraction": None}))
        else:
            route.continue_()

    asked = []
    tab.page.route(CALLS, answer)
    tab.page.goto(f"{tab.url}/select?problem=telescope")
    for count, text in enumerate(("Calibrating", "Resampling"), 1):
        wait_until(lambda count=count: tab.page.wait_for_timeout(100) or len(asked) >= count, 60)
        tab.page.wait_for_timeout(2000)
        assert len(asked) == count
        shown = {"selecting-bar": {"value": 30 * count}, "selecting-text": {"children": text}}
        asked[-1].fulfill(json={"multi": True, "response": shown})
        tab.page.locator("#selecting-text").get_by_text(text).wait_for()
    tab.page.unroute_all(behavior="ignoreErrors")

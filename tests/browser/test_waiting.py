import json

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

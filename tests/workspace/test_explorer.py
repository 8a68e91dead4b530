from dataclasses import replace

from metricspace.analyses import compare
from metricspace.analyses.scope import Selection
from metricspace.server.cache import Cache
from metricspace.server.settings import Settings
from metricspace.workspace.explorer import Explorer
from tests.made_up import add_problem, noisy_models


def test_a_result_is_kept_until_its_own_problem_changes(explorer):
    explorer, runs = Explorer(explorer.catalog, Cache(Settings())), []

    def count(scope):
        runs.append(scope.data.problem.models)
        return runs[-1]

    labels, models = noisy_models(100, a=1, b=1)
    add_problem(explorer, labels, {"a": models["a"]})
    assert explorer.run(count, Selection("Churn")) == 1
    add_problem(explorer, labels, models, name="Other")
    assert (explorer.run(count, Selection("churn")), runs) == (1, [1])
    add_problem(explorer, labels, models)
    assert explorer.run(count, Selection("churn")) == 2


def test_an_edit_leaves_no_dead_entry_behind(explorer):
    explorer = Explorer(explorer.catalog, Cache(Settings()))
    (model,) = add_problem(explorer, *noisy_models(100, a=1))

    def names(scope):
        return scope.data.table.models["name"].tolist()

    for name in "bcd":
        explorer.catalog.update_model(model, name=name)
        assert explorer.remember("panel", lambda: explorer.run(names, Selection("churn"))) == [name]
    assert len(list((explorer.catalog.workspace / "cache").iterdir())) == 2


def test_a_comparison_tells_how_far_it_is(explorer):
    ids, told = add_problem(explorer, *noisy_models(200, a=1, b=1)), []
    scope = explorer.scope(Selection("churn"))
    scope = replace(scope, progress=lambda fraction, text: told.append(round(fraction, 2)))
    compare.run(scope, compare.CompareParams(models=ids))
    assert told == [1]


READS = {
    "load": lambda explorer, model: explorer.load("churn"),
    "run": lambda explorer, model: explorer.run(model_count, Selection("churn")),
    "problem": lambda explorer, model: explorer.catalog.problem("churn"),
    "table": lambda explorer, model: explorer.catalog.table("churn"),
    "rows": lambda explorer, model: explorer.catalog.rows("churn"),
    "model": lambda explorer, model: explorer.catalog.model(model),
    "curves": lambda explorer, model: explorer.catalog.curves(model),
    "predictions": lambda explorer, model: explorer.catalog.predictions(model),
    "cached part": lambda explorer, model: explorer.remember(
        "part", lambda: explorer.catalog.model(model)
    ),
}


def model_count(scope):
    return scope.data.problem.models


def panels_drawn(explorer, reads, model):
    """Show a panel for each kind of read, and name those that were drawn anew."""
    drawn = set()
    for name, read in reads.items():
        explorer.remember(name, lambda n=name, r=read: (r(explorer, model), drawn.add(n))[1])
    return drawn


def test_a_panel_is_kept_until_something_that_it_read_changes(explorer):
    explorer = Explorer(explorer.catalog, Cache(Settings()))
    catalog, (labels, models) = explorer.catalog, noisy_models(100, a=1)
    (model,) = add_problem(explorer, labels, models)
    of_all = {
        "problems": lambda explorer, model: explorer.catalog.problems(),
        "added": lambda explorer, model: explorer.catalog.added_models(),
        "by name": lambda explorer, model: explorer.catalog.problem("CHURN"),
    }
    reads = READS | of_all | {"bundled": lambda explorer, model: explorer.scope(Selection())}
    READS["cached part"](explorer, model)

    assert panels_drawn(explorer, reads, model) == set(reads)
    assert panels_drawn(explorer, reads, model) == set()
    add_problem(explorer, labels, models, name="Other")
    assert panels_drawn(explorer, reads, model) == set(of_all)
    catalog.update_model(model, note="new")
    assert panels_drawn(explorer, reads, model) == {*READS, *of_all}
    catalog.add_models("adult", [])
    assert panels_drawn(explorer, reads, model) == {"bundled", *of_all}
    catalog.save_metric("mine", {"kind": "blend", "name": "Mine", "weights": {"AUC": 1}})
    assert panels_drawn(explorer, reads, model) == set(reads)

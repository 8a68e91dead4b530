"""How long each part of a model's report takes, uncached: `python -m benchmarks.model_report`.

The peer is scikit-learn computing the same model's AUC once.
"""

import tempfile
import time
from pathlib import Path

import pandas as pd
from sklearn.metrics import roc_auc_score

from metricspace.analyses import diagnosis
from metricspace.analyses.behaviour import margins, reliability
from metricspace.analyses.diagnosis import DiagnosisParams
from metricspace.analyses.recalibration import family_map
from metricspace.workspace.calibrated_versions import add_calibrated
from metricspace.workspace.explorer import Explorer
from metricspace.workspace.storage.catalog import Catalog
from tests.made_up import add_problem, noisy_models


def of_model(analysis):
    def run(explorer, model):
        data = explorer.scope_of(model).data
        return analysis(data, data.model(model))

    return run


PARTS = {
    "diagnosis and intervals": lambda explorer, model: diagnosis.run(
        explorer.scope_of(model), DiagnosisParams(model=model)
    ),
    "reliability": of_model(reliability),
    "margins": of_model(margins),
    "map": lambda explorer, model: family_map(explorer.scope_of(model), model),
    "add Platt": lambda explorer, model: add_calibrated(explorer, model, "platt"),
}


def cpu_seconds(work, *arguments):
    started = time.process_time()
    work(*arguments)
    return time.process_time() - started


def measure(rows):
    labels, models = noisy_models(rows, model=1)
    with tempfile.TemporaryDirectory() as folder:
        explorer = Explorer(Catalog(Path(folder)))
        (model,) = add_problem(explorer, labels, models)
        seconds = {name: cpu_seconds(part, explorer, model) for name, part in PARTS.items()}
    return seconds | {
        "one AUC in scikit-learn": cpu_seconds(roc_auc_score, labels, models["model"])
    }


if __name__ == "__main__":
    table = pd.DataFrame({f"{rows:,} rows": measure(rows) for rows in (20_000, 100_000, 1_000_000)})
    print(table.rename_axis(columns="CPU s").to_string(float_format="{:.2f}".format))

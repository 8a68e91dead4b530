"""140,000 imported models and 1,000 uploads, beside a tenth of each: python -m benchmarks.scale"""

import logging
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd
import psutil

import metricspace
from benchmarks.visitor import PATHS, Visitor
from metricspace.metrics.standard import TEN
from tests.live_server import serving
from tests.made_up import noisy_models

ROWS = 2000


def score_table(models: int) -> pd.DataFrame:
    """The study's own rows, drawn again with a little noise."""
    random = np.random.default_rng(0)
    drawn = metricspace.load_scores("adult").sample(models, replace=True, random_state=0)
    scores = drawn[list(TEN)] * random.uniform(0.99, 1, (models, len(TEN)))
    return scores.assign(learner=drawn["learner"], name=[f"run {n}" for n in range(models)])


def measure(workspace: Path, models: int, uploads: int) -> pd.Series:
    table = score_table(models)
    labels, predictions = noisy_models(
        ROWS, **{f"try {n}": n / uploads * 3 for n in range(uploads)}
    )
    figures = {}
    with serving(workspace) as server, server.client() as http:
        client, visitor = metricspace.Client(server.url), Visitor(http)

        start = time.perf_counter()
        client.import_scores("table", table)
        figures["import, s"] = time.perf_counter() - start
        start = time.perf_counter()
        for name, scores in predictions.items():
            added = client.add("uploads", scores, labels=labels, ids=np.arange(ROWS), name=name)
        figures["the uploads, one by one, s"] = time.perf_counter() - start

        imported = client.scores("table")["model"].iloc[0]
        for problem, model in (("table", imported), ("uploads", added["models"][0]["id"])):
            for path in [*PATHS, f"/model/{model}"]:
                page = "/model" if model in path else path
                figures[f"{problem} {page}, s"] = sum(visitor.open(path, f"problem={problem}"))
        figures["largest answer, MB"] = max(size for _, size in visitor.answers) / 1e6
        figures["memory, MB"] = psutil.Process(server.process.pid).memory_info().rss / 1e6
    return pd.Series(figures)


if __name__ == "__main__":
    logging.disable()  # the client logs each upload's notices
    with tempfile.TemporaryDirectory() as folder:
        tenth = measure(Path(folder) / "tenth", 14_000, 100)
        whole = measure(Path(folder) / "whole", 140_000, 1000)
    results = pd.DataFrame({"a tenth": tenth, "all": whole, "ratio (at most 12)": whole / tenth})
    print(results.round(2).to_string())

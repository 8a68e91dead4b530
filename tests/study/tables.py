"""Made-up tables of features, for studies that finish in seconds."""

import numpy as np
import pandas as pd


def patients(rows=300, seed=0):
    """Numbers and text with gaps, and a target that depends on both."""
    random = np.random.default_rng(seed)
    age, dose = random.normal(50, 12, rows).round(1), random.gamma(2, 3, rows).round(2)
    ward = random.choice(["north", "south", "east"], rows)
    risk = (age - 50) / 8 + (ward == "north") - dose / 6 + random.logistic(size=rows) / 2
    table = pd.DataFrame({"age": age, "dose": dose, "ward": ward})
    table = table.mask(random.random(table.shape) < 0.05)
    return table.assign(relapse=np.where(risk > 0, "yes", "no"))


def graded_patients(rows=300):
    """The same, with four grades for a target, of which 12 is the rarest."""
    table = patients(rows).drop(columns="relapse")
    risk = table["age"].fillna(50) + np.random.default_rng(1).normal(0, 5, rows)
    return table.assign(grade=pd.qcut(risk, [0, 0.4, 0.7, 0.95, 1], labels=[1, 2, 3, 12]))


def split_rows(rows=300):
    table = patients(rows)
    label = (table.pop("relapse") == "yes").astype("int8")
    split = np.repeat(["train", "validation", "test"], rows // 3)
    return table.assign(id=table.index.astype("str"), split=split, label=label)

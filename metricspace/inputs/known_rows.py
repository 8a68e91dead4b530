"""What is already known about the problem that a file is to join."""

from dataclasses import dataclass

import pandas as pd

# The rows of a file without ids are stored as "row-1", "row-2" and so on.
MADE_UP_ID = "row-"


@dataclass(frozen=True, eq=False)
class KnownRows:
    name: str
    rows: pd.DataFrame  # id, split and label; training rows too; any fold, group and weight
    positive: str = "1"
    features: tuple[str, ...] = ()
    # Whether the rows came from a file of the user's, whose order and columns they may repeat.
    is_uploaded: bool = False
    weight: str = ""  # the user's name for the rows' weights
    classes: tuple[str, ...] = ()  # if there are more than two; a label is then a place here
    label_names: tuple[str, ...] = ()  # with a positive class: all classes, if they are known
    settled: tuple[str, ...] = ()  # columns known to be neither its weights nor a model's scores

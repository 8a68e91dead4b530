"""The options that state a goal, shared by `select` and `rows`."""

from typing import Annotated, Any

import typer


def goal_option(text: str, metavar: str) -> Any:
    return typer.Option(help=text, metavar=metavar, rich_help_panel="The goal")


Metric = Annotated[str | None, goal_option("The metric to optimize, such as roc_auc.", "NAME")]
FpCost = Annotated[float | None, goal_option("The cost of a false positive.", "COST")]
FnCost = Annotated[float | None, goal_option("The cost of a false negative.", "COST")]
MinPrecision = Annotated[
    float | None, goal_option("Maximize recall, with at least this precision.", "P")
]
MinRecall = Annotated[
    float | None, goal_option("Maximize precision, with at least this recall.", "R")
]
MaxFpr = Annotated[
    float | None, goal_option("Maximize recall, with at most this false positive rate.", "F")
]
Budget = Annotated[
    float | None,
    goal_option("Maximize recall, with at most this share of rows predicted positive.", "SHARE"),
]
Confidence = Annotated[
    float, goal_option("The probability with which a bound must hold on new data.", "C")
]

"""Evaluate, compare and select binary and multiclass classifiers, and see which metrics agree.

Start with `evaluate` for predictions, `evaluate_estimators` for scikit-learn estimators, `read` for
a file, or `load` for a stored problem. Each returns an `Evaluation`, whose methods are the
analyses. `score` and `scorer` compute metrics alone, and `validate` checks a deployed model.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from metricspace.version import __version__

if TYPE_CHECKING:
    from metricspace.analyses.array_scores import score
    from metricspace.analyses.evaluation import Evaluation
    from metricspace.analyses.result import Result
    from metricspace.analyses.scorer import scorer
    from metricspace.analyses.validation.analysis import validate
    from metricspace.classifier import RuleClassifier
    from metricspace.client import Client
    from metricspace.errors import InputError
    from metricspace.metrics.custom import register_metric
    from metricspace.workspace.estimators import evaluate_estimators
    from metricspace.workspace.exports import load_data, load_scores
    from metricspace.workspace.notebook import evaluate, load, read

__all__ = [
    "Client",
    "Evaluation",
    "InputError",
    "Result",
    "RuleClassifier",
    "__version__",
    "evaluate",
    "evaluate_estimators",
    "load",
    "load_data",
    "load_scores",
    "read",
    "register_metric",
    "score",
    "scorer",
    "validate",
]

# Each name is imported on first use, so that the command line starts at once.
_MODULE_OF = {
    "Client": "client",
    "Evaluation": "analyses.evaluation",
    "InputError": "errors",
    "RuleClassifier": "classifier",
    "Result": "analyses.result",
    **dict.fromkeys(["load_data", "load_scores"], "workspace.exports"),
    "validate": "analyses.validation.analysis",
    "register_metric": "metrics.custom",
    **dict.fromkeys(["evaluate", "load", "read"], "workspace.notebook"),
    "score": "analyses.array_scores",
    "scorer": "analyses.scorer",
    "evaluate_estimators": "workspace.estimators",
}


def __getattr__(name: str) -> Any:
    if name not in _MODULE_OF:
        raise AttributeError(f"module 'metricspace' has no attribute {name!r}")
    return getattr(import_module(f"metricspace.{_MODULE_OF[name]}"), name)


def __dir__() -> list[str]:
    return __all__

"""Which metrics for binary classifiers agree, and where your model stands among them."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from metricspace.client import Client
    from metricspace.explorer.exports import load_scores
    from metricspace.metrics.arrays import score, scorer
    from metricspace.metrics.custom import register_metric

__all__ = ["Client", "load_scores", "register_metric", "score", "scorer"]

# Each name is imported on first use, so that the command line starts at once.
_HOMES = {
    "Client": "client",
    "load_scores": "explorer.exports",
    "register_metric": "metrics.custom",
    "score": "metrics.arrays",
    "scorer": "metrics.arrays",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'metricspace' has no attribute {name!r}")
    return getattr(import_module(f"metricspace.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__

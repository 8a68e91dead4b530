"""List the models in an estimator, a search or a dict of them, with their names and parameters."""

import inspect
from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from sklearn.base import clone
from sklearn.model_selection import ParameterGrid, ParameterSampler
from sklearn.pipeline import Pipeline

from metricspace.errors import InputError
from metricspace.wording import quoted

LONGEST_NAME = 100


@dataclass(frozen=True)
class Candidate:
    name: str
    learner: str
    params: dict[str, Any]
    estimator: Any


def find_candidates(estimators: Any, prefit: bool) -> list[Candidate]:
    """Expand each search into its settings. With `prefit`, fitted models are taken as they are."""
    candidates = [
        each for name, given in _named(estimators) for each in _expand(name, given, prefit)
    ]
    if not candidates:
        raise InputError("There are no estimators to evaluate.")
    counts = Counter(each.name for each in candidates)
    return [
        replace(each, name=f"{each.name} #{place}") if counts[each.name] > 1 else each
        for place, each in enumerate(candidates, 1)
    ]


def splitter_of(estimators: Any) -> Any:
    """Give the `cv` that the searches were given, or None."""
    splitters = [
        each.cv for _, each in _named(estimators) if _is_search(each) and each.cv is not None
    ]
    if len(set(map(repr, splitters))) > 1:
        raise InputError("The searches have different cv. Give the one to use for all, as cv=...")
    return splitters[0] if splitters else None


def final_step(estimator: Any) -> tuple[str, Any]:
    """Give the prefix of the final step's parameters, and that step, for any estimator."""
    if not isinstance(estimator, Pipeline):
        return "", estimator
    name, step = estimator.steps[-1]
    prefix, last = final_step(step)
    return f"{name}__{prefix}", last


def _named(estimators: Any) -> list[tuple[str, Any]]:
    if isinstance(estimators, Mapping):
        return [(str(name).strip(), each) for name, each in estimators.items()]
    several = isinstance(estimators, list | tuple)
    return [("", each) for each in (estimators if several else [estimators])]


def _is_search(estimator: Any) -> bool:
    return hasattr(estimator, "param_grid") or hasattr(estimator, "param_distributions")


def _expand(name: str, given: Any, prefit: bool) -> Iterator[Candidate]:
    if isinstance(given, type) or not (hasattr(given, "fit") and hasattr(given, "get_params")):
        raise InputError(
            f"{quoted(name or given)} is not a scikit-learn estimator, such as "
            "LogisticRegression(). For predictions, use metricspace.evaluate."
        )
    if prefit or not _is_search(given):
        estimator = getattr(given, "best_estimator_", given) if prefit else given
        learner, params = _learner(estimator), _changed_params(estimator)
        yield Candidate(name or learner, learner, params, estimator if prefit else _seeded(given))
        return
    settings = _settings(given)
    estimators = [clone(given.estimator).set_params(**clone(each, safe=False)) for each in settings]
    has_one_learner = len(set(map(_learner, estimators))) == 1
    for setting, estimator in zip(settings, estimators, strict=True):
        learner = name if name and has_one_learner else _learner(estimator)
        searched = {key: _json_value(value) for key, value in setting.items()}
        parts = [
            f"{key.rpartition('__')[2]}={_format_value(value)}" for key, value in searched.items()
        ]
        title = ", ".join([name or learner, *parts])[:LONGEST_NAME].strip()
        yield Candidate(title, learner, _changed_params(estimator) | searched, _seeded(estimator))


def _settings(search: Any) -> list[dict[str, Any]]:
    """List the distinct settings that a search tried, or would try."""
    if "params" in getattr(search, "cv_results_", ()):
        settings = search.cv_results_["params"]
    elif hasattr(search, "param_grid"):
        settings = ParameterGrid(search.param_grid)
    elif hasattr(search, "n_iter"):
        spaces, seed = search.param_distributions, clone(search.random_state, safe=False)
        settings = ParameterSampler(spaces, search.n_iter, random_state=seed)
    else:
        raise InputError(f"Fit the {type(search).__name__} first, so that its settings are known.")
    return list({repr(each): each for each in settings}.values())


def _learner(estimator: Any) -> str:
    return type(final_step(estimator)[1]).__name__


def _changed_params(estimator: Any) -> dict[str, Any]:
    """Give the parameters that are not at their defaults, those of nested estimators included."""
    params, changed = estimator.get_params(), {}
    for key, value in params.items():
        path, _, name = key.rpartition("__")
        declared = inspect.signature(type(params.get(path, estimator))).parameters.get(name)
        is_default = declared is not None and repr(_json_value(declared.default)) == repr(
            _json_value(value)
        )
        # A composite lists its parts, which are also parameters of their own.
        is_part = hasattr(value, "fit") or name in ("steps", "estimators", "transformers")
        if not (is_default or is_part or value is None):
            changed[key] = _json_value(value)
    return changed


def _seeded(estimator: Any) -> Any:
    """Clone it, with each unset `random_state` fixed so that a fit is reproducible."""
    params = estimator.get_params()
    unseeded = [key for key in params if key.endswith("random_state") and params[key] is None]
    return clone(estimator).set_params(**{key: seed for seed, key in enumerate(unseeded)})


def _json_value(value: Any) -> Any:
    """Turn a parameter's value into one that JSON can hold."""
    value = value.item() if isinstance(value, np.generic) else value
    if isinstance(value, bool | int | str) or (isinstance(value, float) and np.isfinite(value)):
        return value
    return getattr(value, "__name__", None) or " ".join(repr(value).split())[:LONGEST_NAME]


def _format_value(value: Any) -> str:
    return f"{value:.4g}" if isinstance(value, float) else str(value)

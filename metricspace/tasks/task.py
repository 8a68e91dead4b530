"""What depends on whether a problem has two classes or many: its metrics and its calibrators."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import lru_cache

from metricspace.errors import InputError
from metricspace.metrics.blends import blend
from metricspace.metrics.custom import PerModel
from metricspace.metrics.multiclass.standard import HIERARCHICAL, MANY_CLASSES, class_mean
from metricspace.metrics.ranking import Rules
from metricspace.metrics.registry import Metric, Registry
from metricspace.metrics.standard import STANDARD, TEN


@dataclass(frozen=True, eq=False)
class Task:
    standard: Registry  # the metrics that are stored with every model
    calibrators: tuple[str, ...]  # the first is the simplest, and the one that SVMs get

    def metrics(self, known: Registry) -> Registry:
        """Give the task's standard metrics, and those of the user's own that apply to it.

        With many classes, a metric written for two stands for its class mean.
        """
        if self.standard is STANDARD:
            return known
        return _for_many_classes(tuple(m for m in known.values() if m.id not in self.standard))

    def chosen(
        self, known: Registry, ids: Iterable[str] | str | None, rules: Rules
    ) -> list[Metric]:
        """Find the metrics asked for, or "all". By default, the ten and any of a hierarchy."""
        registry = self.metrics(known)
        if ids is None:
            return registry.select([*TEN, *(HIERARCHICAL if rules.hierarchy else ())])
        if isinstance(ids, str) and ids == "all":
            return [m for m in registry.values() if rules.hierarchy or "hierarchy" not in m.needs]
        return registry.select([ids] if isinstance(ids, str) else ids)


TWO_CLASS = Task(STANDARD, ("platt", "isotonic"))
MANY_CLASS = Task(MANY_CLASSES, ("temperature",))


def task_of(classes: tuple[str, ...]) -> Task:
    """Find the task of a problem or of rows, which name their classes only if there are many."""
    return MANY_CLASS if classes else TWO_CLASS


def require_no_threshold(
    classes: Sequence[str], rules: Rules, prevalence: float | None = None
) -> None:
    if classes and (rules.threshold is not None or prevalence is not None):
        raise InputError(
            "A threshold or a prevalence is about a positive class, and there are "
            f"{len(classes):,} classes. Leave it out, or say which class is positive."
        )


@lru_cache(maxsize=8)
def _for_many_classes(others: tuple[Metric, ...]) -> Registry:
    single = MANY_CLASSES.extend(class_mean(m) for m in others if isinstance(m.compute, PerModel))
    recipes = {each: {part.id: w for part, w in each.parts} for each in others if each.parts}
    return single.extend(
        blend(each.id, each.name, weights, single)
        for each, weights in recipes.items()
        if all(part in single for part in weights)
    )

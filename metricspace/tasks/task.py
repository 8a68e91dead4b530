"""The tasks, and which one a problem is."""

from collections.abc import Sequence

from metricspace.errors import InputError
from metricspace.metrics.ranking import Rules
from metricspace.tasks.base import Task
from metricspace.tasks.binary.task import Binary
from metricspace.tasks.multiclass.task import Multiclass

BINARY_TASK: Task = Binary()
MULTICLASS_TASK: Task = Multiclass()


def task_of(classes: Sequence[str]) -> Task:
    """Return the task for a `classes` field, which is empty unless the problem is multiclass."""
    return MULTICLASS_TASK if classes else BINARY_TASK


def require_no_threshold(
    classes: Sequence[str], rules: Rules, prevalence: float | None = None
) -> None:
    if classes and (rules.threshold is not None or prevalence is not None):
        raise InputError(
            "A threshold or a prevalence needs a positive class, and there are "
            f"{len(classes):,} classes. Leave it out, or say which class is positive."
        )

"""Query strings, and the parameters in them that select a problem, its metrics and its models."""

from dataclasses import fields
from typing import Annotated, Any, TypeVar

from pydantic import AfterValidator, ConfigDict, model_validator

from metricspace.analyses.parameters import Names, Parameters, one_of
from metricspace.analyses.scope import Selection
from metricspace.space.population import CALIBRATIONS


def _split_at_commas(values: tuple[str, ...]) -> tuple[str, ...]:
    words = (word.strip() for value in values for word in value.split(","))
    return tuple(dict.fromkeys(filter(None, words)))


Ids = Annotated[Names, AfterValidator(_split_at_commas)]
Params = TypeVar("Params", bound=Parameters)


class Query(Parameters):
    """A query string. A blank parameter has its default, and an unknown one is ignored."""

    model_config = ConfigDict(extra="ignore")

    @model_validator(mode="before")
    @classmethod
    def _drop_blanks(cls, given: dict[str, Any]) -> dict[str, Any]:
        return {name: value for name, value in given.items() if value != ""}

    @property
    def selection(self) -> Selection:
        """The problem, metrics, learners, scaling and calibration that the query selects."""
        return Selection(**self.model_dump(include={field.name for field in fields(Selection)}))

    def extract(self, params_type: type[Params]) -> Params:
        """Build an analysis's parameters from the query's fields of the same names."""
        return params_type(**self.model_dump(include=set(params_type.model_fields)))


class OneProblem(Query):
    problem: str
    """A problem's id or name."""


class Metrics(Query):
    metrics: Ids = ()
    """Metric ids, separated by commas or repeated. scikit-learn's names work too."""


class Learners(Query):
    learners: Ids = ()
    """Learner ids, separated by commas or repeated. Default: all."""


class Calibrated(Query):
    calibration: Annotated[str, one_of(CALIBRATIONS)] = "default"
    """How to calibrate the models first. "none" and "all" choose among a study's versions."""


class Clipped(Query):
    floor: bool = True
    """Clip scaled scores at −1."""


class Population(Calibrated, Learners, Metrics):
    problem: Annotated[str, AfterValidator(lambda name: "" if name == "all" else name)] = ""
    """A problem's id or name. Default: the seven bundled binary problems."""

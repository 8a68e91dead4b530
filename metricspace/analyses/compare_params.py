"""The parameters of comparing a candidate with a baseline."""

from typing import Annotated

from pydantic import Field

from metricspace.analyses.goal import LARGEST
from metricspace.analyses.parameters import Parameters, one_of
from metricspace.analyses.results.gate import REQUIREMENTS


class CompareParams(Parameters):
    a: str
    """The candidate's id or name."""
    b: str
    """The baseline's id or name."""
    require: Annotated[str, one_of(REQUIREMENTS)] | None = None
    """What the candidate must be shown to be."""
    margin: float | None = Field(default=None, ge=0, le=LARGEST)
    """The margin of `require`, in each metric's own units."""

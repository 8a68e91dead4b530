"""The base of the results in this folder, whose summaries are written with the metrics' ids."""

from metricspace.analyses import result
from metricspace.analyses.result import WIDTH, describe, describe_rows, json_ready
from metricspace.metrics.spoken import spell_out

__all__ = ["WIDTH", "Result", "describe", "describe_rows", "json_ready"]


class Result(result.Result):
    @property
    def summary(self) -> str:
        return spell_out(self._summary)

    @summary.setter
    def summary(self, with_ids: str) -> None:
        self._summary = with_ids

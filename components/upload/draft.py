"""An upload under review: the staged file, and the user's answers and corrections."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Any, Self

from metricspace.errors import InputError
from metricspace.inputs.formats.limits import Limits
from metricspace.inputs.formats.loading import load_table
from metricspace.inputs.options import ReadingOptions
from metricspace.inputs.roles.corrections import with_corrections
from metricspace.inputs.score_tables.table_kind import looks_like_score_table
from metricspace.problems.records import Problem
from metricspace.server.context import current_settings
from metricspace.workspace.adding.imports import described_problem
from metricspace.workspace.adding.staging import staged
from metricspace.workspace.adding.upload_preview import likely_problems
from metricspace.workspace.explorer import Explorer

NEW = "+new"  # no problem's id has a plus
KINDS = {"predictions": "Predictions", "table": "A score table"}


@dataclass(frozen=True)
class Draft:
    file: str = ""  # the keys of staged files
    labels: str = ""
    hierarchy: str = ""
    kind: str = "predictions"
    problem: str = NEW  # empty while the user has yet to choose
    candidates: list[str] = field(default_factory=list)  # the problems to choose from then
    has_labels: str = ""  # set if it has, and fits several problems
    sheet: str = ""
    positive: str = ""
    classes: str = ""  # those of numbered columns, between commas
    drop_missing: str = ""
    same_rows: str = ""
    roles: dict[str, str] = field(default_factory=dict)  # the user's corrections, by column

    @classmethod
    def read(cls, stored: Any) -> Self:
        """Read the browser's copy. A field of the wrong type keeps its default."""
        stored = stored if isinstance(stored, dict) else {}
        defaults = vars(cls()).items()
        return cls(**{k: stored[k] for k, v in defaults if _is_like(stored.get(k), v)})

    @property
    def is_corrected(self) -> bool:
        answers = self.roles, self.positive, self.classes, self.drop_missing, self.same_rows
        return any([*answers, self.labels, self.hierarchy])

    @property
    def staged_keys(self) -> tuple[str, ...]:
        return self.file, self.labels, self.hierarchy

    def options(self, typed: Sequence[Any]) -> ReadingOptions:
        """Build the reading options. `typed` are the threshold, top fraction and prevalence."""
        fields = {"sheet": self.sheet, "positive": self.positive, "drop_missing": self.drop_missing}
        fields |= {"classes": self.classes, "same_rows": self.same_rows}
        if self.problem == NEW:
            fields |= dict(
                zip(("threshold", "top", "prevalence"), map(_as_text, typed), strict=True)
            )
        options = ReadingOptions.from_fields({name: [value] for name, value in fields.items()})
        return with_corrections(options, self.roles)

    def files(self, explorer: Explorer) -> dict[str, Any]:
        """The arguments that name the files, as the use cases take them."""
        file = staged(explorer, self.file)
        named = {"path": file.path, "filename": file.name, "limits": upload_limits()}
        if self.labels and self.kind == "predictions":
            labels = staged(explorer, self.labels)
            named |= {"labels_path": labels.path, "labels_filename": labels.name}
        if self.hierarchy and self.kind == "predictions" and not self.positive:
            tree = staged(explorer, self.hierarchy)
            named |= {"hierarchy_path": tree.path, "hierarchy_filename": tree.name}
        return named

    def problems(self, explorer: Explorer) -> list[Problem]:
        """List the problems that this kind of file can join."""
        problems = explorer.catalog.problems()
        return [each for each in problems if each.origin != "table" or self.kind == "table"]


def first_draft(explorer: Explorer, key: str, chosen: str = "", sheet: str = "") -> Draft:
    """Guess the file's kind and problem. If it cannot be read, its preview will say why."""
    draft, file = Draft(key, sheet=sheet), staged(explorer, key)
    with suppress(InputError):
        table = load_table(file.path, name=file.name, limits=upload_limits(), sheet=sheet or None)
        if looks_like_score_table(table):
            draft = replace(draft, kind="table")
            described = described_problem(explorer, table)
            return replace(draft, problem=described.id) if described else draft
        likely = likely_problems(explorer, table, chosen, upload_limits())
        if likely is not None:
            ids = [problem.id for problem in likely.problems]
            draft = replace(draft, has_labels="true" * likely.has_labels)
            return replace(draft, problem=ids[0] if likely.is_certain else "", candidates=ids)
    return draft


def upload_limits() -> Limits:
    return current_settings().limits


def _is_like(value: Any, default: Any) -> bool:
    texts = value.values() if isinstance(value, dict) else value
    return type(value) is type(default) and all(isinstance(text, str) for text in texts)


def _as_text(value: Any) -> str:
    return "" if value is None else str(value)

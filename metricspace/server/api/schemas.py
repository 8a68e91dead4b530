"""The shapes of the API's requests and answers, as JSON Schema."""

from typing import Any

from metricspace.analyses.results.gate import REQUIREMENTS
from metricspace.inputs.options import OPTIONS, Columns
from metricspace.workspace import problem_settings

Schema = dict[str, Any]


def typed(kind: str | list[str], description: str = "", **more: object) -> Schema:
    return {"type": kind, **({"description": description} if description else {}), **more}


def text(description: str = "", **more: object) -> Schema:
    return typed("string", description, **more)


def array(items: Schema, description: str = "") -> Schema:
    return typed("array", description, items=items)


def keyed(values: Schema, description: str) -> Schema:
    return typed("object", description, additionalProperties=values)


def record(**properties: Schema) -> Schema:
    return typed("object", properties=properties, required=list(properties))


def or_null(schema: Schema) -> Schema:
    return schema | {"type": [schema["type"], "null"]}


def reference(name: str) -> Schema:
    return {"$ref": f"#/components/schemas/{name}"}


def _matrix(description: str) -> Schema:
    return array(array(_NUMBER), description)


def _analysis(**properties: Schema) -> Schema:
    return record(
        metrics=array(text(), "The order of the rows and columns."),
        **properties,
        models=typed("integer", "How many models the answer rests on."),
        notices=_NOTICES,
    )


_NUMBER = typed(["number", "null"])
_ESTIMATE = {"value": _NUMBER, "low": _NUMBER, "high": _NUMBER}
_NOTICES = array(text(), "What the user should know about the answer.")
_FILE = text(format="binary")
_PATHS = array(array(text()), "Each class's path, from the top down to the class.")
_RATES = [f"{rate}{end}" for rate in ("precision", "recall", "f1") for end in ("", "_low", "_high")]
_SLICE = {
    **dict.fromkeys(("column", "value", "model"), text()),
    "rows": typed("integer"),
    "positives": or_null(typed("integer", "Null with many classes.")),
}
_SLICE_SCORE = record(
    **_SLICE,
    metric=text(),
    **dict.fromkeys(("score", "low", "high", "gap", "gap_low", "gap_high"), _NUMBER),
    constant=or_null(typed("number", "The score of the slice's own constant model.")),
    others=or_null(typed("number", "The score on the other rows. `gap` is `score` less this.")),
    worse=typed("boolean", "Really worse than the other rows, allowing for all the slices."),
    loses_to=text("The models that this one beats overall, and loses to here."),
    reason=text("Why the score or its interval is null."),
)
_SLICE_ERRORS = ("observed", "predicted", "missed", "miss_rate", "false_alarms", "false_alarm_rate")

ANSWERS = {
    "Error": record(error=text("The cause, in words for the user.")),
    "Problem": record(
        id=text(),
        name=text(),
        models=typed("integer", "A study's calibrated versions and ensembles do not count."),
        origin=text(enum=["bundled", "study", "predictions", "table"]),
        description=text(),
        positive=text("The positive class. Empty with many classes."),
        classes=array(text(), "Empty unless there are more than two."),
        hierarchy=or_null(_PATHS),
        threshold=typed(["number", "null"], "Null means 0.5, or 0 for margins."),
        top=typed("number", "The top fraction of LFT."),
        weight=or_null(text("The column that weighs its rows.")),
        prevalence=typed(["number", "null"], "The share of positives that scores assume."),
        slices=array(text(), "The columns kept to slice by."),
        splits=keyed(
            record(
                rows=typed("integer"), positives=or_null(typed("integer")), effective_rows=_NUMBER
            ),
            "By split. Rows of weight 0 are not counted.",
        ),
        warnings=array(text()),
    ),
    "Job": record(
        id=text(),
        state=text(enum=["running", "done", "failed", "cancelled"]),
        fraction=typed("number", "Its progress, from 0 to 1."),
        text=text("What it is doing."),
        problem=or_null(text("Once it is done, the id of the problem that it changed.")),
        notices=_NOTICES,
        error=text("Why it failed."),
    ),
    "Model": record(
        id=text(),
        name=text(),
        problem=text(),
        learner=text(),
        calibration=text(enum=["none", "platt", "isotonic", "temperature"]),
        params=typed("object"),
        note=text(),
        has_predictions=typed("boolean"),
        scores=keyed(_NUMBER, "Raw test scores, by metric id."),
        validation_scores=or_null(keyed(_NUMBER, "Raw validation scores, by metric id.")),
        undefined=keyed(text(), "Why a test score is null."),
        percentiles=keyed(_NUMBER, "0 to 100 among its problem's models; higher is better."),
        position=or_null(array(_NUMBER, "x and y on the model map.")),
        neighbors=array(
            record(id=text(), name=text(), learner=text(), problem=text(), distance=_NUMBER),
            "The nearest models, nearest first.",
        ),
        report=text("The path of its Model report."),
    ),
    "Added": record(
        problem=text("Its id."),
        models=array(reference("Model")),
        how_read=text("The truth, the positive class, the models, and how rows were matched."),
        notices=_NOTICES,
    ),
    "Imported": record(
        problems=array(text(), "Their ids."),
        models=typed("integer"),
        how_read=text("One line on how the table was read."),
        columns=keyed(text(), "How each column was understood."),
        notices=_NOTICES,
    ),
    "Space": _analysis(
        distances=_matrix("Between the metrics."),
        coordinates=_matrix("A row a metric, a column a dimension."),
        stress=typed("number", "Stress-1 of the coordinates."),
    ),
    "Correlations": _analysis(matrix=_matrix("Losses are turned, so agreement is positive.")),
    "Regret": _analysis(matrix=_matrix("Rows choose, columns judge.")),
    "Rule": typed(
        "object",
        properties={
            "raw_threshold": typed("number", "Flag a row where its score reaches this."),
            "classes": array(text(), "With many classes, their order. There is no threshold."),
        },
    ),
    "Confusion": record(
        classes=array(
            record(
                **{"class": text(), "rows": typed("integer"), **dict.fromkeys(_RATES, _NUMBER)},
                mistaken_for=text("What its wrong calls most often are."),
                weak=typed("boolean", "Its recall is really below that of the other rows."),
            ),
            "In the order of the matrix, with 95% intervals.",
        ),
        matrix=_matrix("Rows are the true classes, columns the predicted ones."),
        worst=array(
            record(true=text(), called=text(), rows=_NUMBER, share=_NUMBER),
            "The commonest mistakes, each with its share of the true class.",
        ),
        summary=text("The weakest classes, in a sentence."),
        notices=_NOTICES,
    ),
    "Selection": record(
        model=text("The pick's name."),
        summary=text("The answer, in a sentence."),
        measure=text("What `value` is."),
        **_ESTIMATE,
        without_model=_NUMBER,
        gain=record(**_ESTIMATE),
        beats_no_model=typed("boolean"),
        bound=typed(["string", "null"], enum=["held", "missed", "broken", None]),
        confusion=or_null(record(**dict.fromkeys(["tp", "fp", "fn", "tn"], _NUMBER))),
        tied=array(text(), "The models that cannot be shown to be worse than the best."),
        rule=reference("Rule"),
        leaderboard=array(record(model=text(), **_ESTIMATE, tied=typed("boolean"))),
        notices=_NOTICES,
    ),
    "Slices": record(
        slices=array(_SLICE_SCORE, "An entry a slice, model and metric."),
        weakest=array(_SLICE_SCORE, "The same for the slices that a search of other rows found."),
        errors=array(
            record(**_SLICE, **dict.fromkeys(_SLICE_ERRORS, _NUMBER)),
            "An entry a slice and model: its calibration, and its errors at the threshold.",
        ),
        summary=text("The verdict, in a sentence."),
        notices=_NOTICES,
    ),
    "Comparison": record(
        metrics=keyed(
            record(difference=_NUMBER, low=_NUMBER, high=_NUMBER),
            "a − b in raw scores, with its paired 95% interval.",
        ),
        winners=keyed(text(), "By metric, a name or nothing. Corrected for all the metrics."),
        tests=array(record(test=text(), metric=text(), p=_NUMBER, p_holm=_NUMBER)),
        rows=typed("integer"),
        summary=text("The verdict, in a sentence; with a requirement, whether it is met."),
        passed=typed(["boolean", "null"], "Whether the requirement is met. Null without one."),
        gate=or_null(
            record(
                require=text(enum=list(REQUIREMENTS)),
                margin=typed("number"),
                metrics=keyed(
                    record(least_gain=_NUMBER, passed=typed("boolean")),
                    "The one-sided 95% bound on how much better a is; below 0 is worse.",
                ),
            )
        ),
        notices=_NOTICES,
    ),
}

_TYPES: dict[object, Schema] = {
    Columns: array(text()),
    bool: typed("boolean"),
    float | None: typed("number"),
}
_READING = {
    name: _TYPES.get(option.type, text()) | {"description": option.metadata["help"]}
    for name, option in OPTIONS.items()
}
_DESCRIPTION = {"name": text(), "learner": text(), "note": text()}

CHANGES = typed("object", properties=_DESCRIPTION, additionalProperties=False, minProperties=1)
PREDICTION_FORM = typed(
    "object",
    required=["file"],
    properties={
        "file": _FILE,
        "labels": text("A second file that holds the labels.", format="binary"),
        "hierarchy": text("A file that groups a new problem's classes.", format="binary"),
        **_DESCRIPTION,
        **_READING,
    },
)
SETTINGS = typed(
    "object",
    "Null is the default: no weights, no prevalence, the usual threshold.",
    properties={name: or_null(_READING[name]) for name in problem_settings.SETTINGS}
    | {"hierarchy": typed(["object", "array", "null"], "Each class's parent, or its path.")},
    additionalProperties=False,
    minProperties=1,
)
COLUMNS_FORM = typed(
    "object",
    required=["file"],
    properties={"file": _FILE} | {key: _READING[key] for key in ("slice", "weight", "id", "sheet")},
)
SCORE_TABLE_FORM = typed(
    "object",
    required=["file"],
    properties={
        "file": _FILE,
        "column": array(text(), "What a column is, written as COLUMN=ROLE."),
        "sheet": _READING["sheet"],
    },
)

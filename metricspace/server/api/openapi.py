"""The OpenAPI description of the API. A test holds it equal to the routes."""

from collections.abc import Sequence

from metricspace.metrics.goals import GOAL_ARGUMENTS
from metricspace.server.api import schemas
from metricspace.server.api.schemas import Schema, array, reference, text, typed
from metricspace.space.correlation import METHODS
from metricspace.space.population import CALIBRATIONS
from metricspace.space.scaling import SCALINGS
from metricspace.version import __version__


def _query(name: str, schema: Schema, required: bool = False) -> Schema:
    return {"name": name, "in": "query", "required": required, "schema": schema}


def _in_path(name: str, schema: Schema) -> Schema:
    return {"name": name, "in": "path", "required": True, "schema": schema}


def _content(media_type: str, schema: Schema) -> Schema:
    return {"content": {media_type: {"schema": schema}}}


def _json(answer: str) -> Schema:
    return _content("application/json", reference(answer))


def _operation(
    name: str,
    summary: str,
    answer: Schema,
    parameters: Sequence[Schema] = (),
    body: Schema | None = None,
    status: str = "200",
) -> Schema:
    return {
        "operationId": name,
        "summary": summary,
        "parameters": list(parameters),
        **({"requestBody": {"required": True, **body}} if body else {}),
        "responses": {
            status: {"description": "Done.", **answer},
            "default": {"description": "Refused, with the fitting status.", **_json("Error")},
        },
    }


_CSV = _content("text/csv", text())
_PROBLEM = _in_path("problem", text("A problem's id or name."))
_MODEL = _in_path("model", text("A model's id."))
_METRICS = _query("metrics", text("Metric ids with commas between. The ten by default."))
_CALIBRATION = _query("calibration", text(enum=list(CALIBRATIONS), default="default"))
_FLOOR = _query("floor", typed("boolean", "Count scaled values below −1 as −1.", default=True))
_SELECTION = (
    _query("problem", text("A problem's id or name. The seven bundled ones by default.")),
    _METRICS,
    _query("learners", text("Learner ids with commas between. All by default.")),
    _CALIBRATION,
)

_PATHS = {
    "/problems": {
        "get": _operation(
            "list_problems",
            "The bundled problems, then the added ones.",
            _content("application/json", array(reference("Problem"))),
        )
    },
    "/problems/{problem}/scores.csv": {
        "get": _operation(
            "download_scores",
            "Raw scores, a row a model, uploads included.",
            _CSV,
            [
                _PROBLEM,
                _query("split", text(enum=["test", "validation"], default="test")),
                _CALIBRATION,
            ],
        )
    },
    "/problems/{problem}/data/{split}.csv": {
        "get": _operation(
            "download_rows",
            "The rows of one split: id, the features, label.",
            _CSV,
            [_PROBLEM, _in_path("split", text(enum=["train", "validation", "test"]))],
        )
    },
    "/problems/{problem}/models": {
        "post": _operation(
            "add_models",
            "Score, store and place a file of predictions. A new name makes a new problem.",
            _json("Added"),
            [_PROBLEM],
            _content("multipart/form-data", schemas.PREDICTION_FORM),
            "201",
        )
    },
    "/problems/{problem}/scores": {
        "post": _operation(
            "import_table",
            "Import a model × metric score table. A new name makes a new problem.",
            _json("Imported"),
            [_PROBLEM],
            _content("multipart/form-data", schemas.SCORE_TABLE_FORM),
            "201",
        )
    },
    "/problems/{problem}/settings": {
        "patch": _operation(
            "change_settings",
            "Change a problem's settings. A job scores its models again, all or none.",
            _json("Job"),
            [_PROBLEM],
            _content("application/json", schemas.SETTINGS),
            "202",
        )
    },
    "/problems/{problem}/columns": {
        "post": _operation(
            "add_columns",
            "Add columns to slice by, or weights, by the rows' ids. A job stores them.",
            _json("Job"),
            [_PROBLEM],
            _content("multipart/form-data", schemas.COLUMNS_FORM),
            "202",
        )
    },
    "/jobs/{job}": {
        "get": _operation(
            "get_job", "How far a job is.", _json("Job"), [_in_path("job", text("A job's id."))]
        )
    },
    "/models/{model}": {
        "get": _operation("get_model", "A model's scores and place.", _json("Model"), [_MODEL]),
        "patch": _operation(
            "edit_model",
            "Change an added model's name, learner or note.",
            _json("Model"),
            [_MODEL],
            _content("application/json", schemas.CHANGES),
        ),
        "delete": _operation(
            "delete_model", "Move an added model to the bin.", {}, [_MODEL], status="204"
        ),
    },
    "/models/{model}/predictions.csv": {
        "get": _operation(
            "download_predictions",
            "A model's score for each row, or for each row and class, beside the label.",
            _CSV,
            [_MODEL],
        )
    },
    "/models/{model}/rule.json": {
        "get": _operation(
            "download_rule",
            "The rule that deploys a calibrated version or a saved mix.",
            _json("Rule"),
            [_MODEL],
        )
    },
    "/models/{model}/confusion": {
        "get": _operation(
            "get_confusion",
            "What a model calls each class on the test rows, and each class's scores.",
            _json("Confusion"),
            [_MODEL, _query("level", typed("integer", "Fold the hierarchy to it; 1 is the top."))],
        )
    },
    "/select": {
        "get": _operation(
            "get_selection",
            "The model to ship for one goal, and its rule. With no goal: the best probabilities.",
            _json("Selection"),
            [
                _query("problem", text("Its id or name."), required=True),
                _query("learners", text("The learners that compete, with commas between.")),
                *(
                    _query(name, text() if name in ("metric", "by") else typed("number"))
                    for name in GOAL_ARGUMENTS
                ),
            ],
        )
    },
    "/space": {
        "get": _operation(
            "get_space",
            "The distances between metrics, and their map.",
            _json("Space"),
            [
                *_SELECTION,
                _query("scaling", text(enum=list(SCALINGS), default="normalized")),
                _FLOOR,
                _query("dimensions", typed("integer", minimum=1, maximum=5, default=2)),
            ],
        )
    },
    "/correlations": {
        "get": _operation(
            "get_correlations",
            "How strongly each two metrics agree.",
            _json("Correlations"),
            [*_SELECTION, _query("method", text(enum=list(METHODS), default="spearman"))],
        )
    },
    "/regret": {
        "get": _operation(
            "get_regret",
            "What choosing by one metric loses on another.",
            _json("Regret"),
            [*_SELECTION, _FLOOR],
        )
    },
    "/compare": {
        "get": _operation(
            "get_comparison",
            "The differences of two models of one problem.",
            _json("Comparison"),
            [
                *(_query(name, text("A model's id or name."), required=True) for name in "ab"),
                _query(
                    "problem", text("Needed where several problems have models of these names.")
                ),
                _METRICS,
                _CALIBRATION,
                _query("require", text("What a, the candidate, must be: better or not-worse.")),
                _query("margin", typed("number", "For `require`, in each metric's own units.")),
            ],
        )
    },
    "/slices": {
        "get": _operation(
            "get_slices",
            "Scores on slices of the rows, and where a model is really worse.",
            _json("Slices"),
            [
                _query("problem", text("A problem's id or name."), required=True),
                _query("by", array(text(), "Columns to slice by. All by default.")),
                _query("model", array(text(), "One to eight models' ids or names.")),
                _query("metrics", text("Ids with commas between. AUC, REC and MXE by default.")),
            ],
        )
    },
    "/openapi.json": {
        "get": _operation(
            "openapi", "This description.", _content("application/json", typed("object"))
        )
    },
}


def describe_api(root_url: str) -> Schema:
    return {
        "openapi": "3.1.0",
        "info": {"title": "Metric Space", "version": __version__},
        "servers": [{"url": root_url.rstrip("/") or "/"}],
        "paths": {f"/api/v1{path}": operations for path, operations in _PATHS.items()},
        "components": {
            "schemas": schemas.ANSWERS,
            "securitySchemes": {"token": {"type": "http", "scheme": "bearer"}},
        },
        # On loopback no token is needed.
        "security": [{"token": []}, {}],
    }

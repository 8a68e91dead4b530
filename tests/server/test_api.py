import io
import json
import re

import jsonschema
import numpy as np
import pandas as pd
import pytest
from scipy.spatial.distance import pdist, squareform
from sklearn.metrics import confusion_matrix, roc_auc_score
from werkzeug.datastructures import CombinedMultiDict
from werkzeug.test import EnvironBuilder, encode_multipart

from metricspace.locations import DATA_FOLDER
from metricspace.metrics.standard import TEN
from metricspace.server.flask_app import create_server
from metricspace.server.settings import Settings
from metricspace.server.tokens import create_token
from metricspace.study.folder import bundled_folders
from metricspace.workspace.explorer import Explorer
from metricspace.workspace.storage.catalog import Catalog
from tests.live_server import wait_until
from tests.made_up import add_problem, noisy_models
from tests.multiclass import CLASSES, class_probabilities, class_rows


@pytest.fixture
def client(tmp_path):
    """Every JSON answer is checked against the OpenAPI description on its way out."""
    server = create_server(Settings(workspace=tmp_path))
    client = server.test_client()
    described = client.get("/api/v1/openapi.json").json
    operations = {
        operation["operationId"]: operation["responses"]
        for methods in described["paths"].values()
        for operation in methods.values()
    }
    send = client.open

    def checked(*args, **kwargs):
        response = send(*args, **kwargs)
        endpoint, _ = server.url_map.bind("").match(response.request.path, response.request.method)
        answers = operations.get(endpoint.rpartition(".")[2])
        if answers and response.is_json:
            answer = answers[
                "default" if response.status_code >= 400 else str(response.status_code)
            ]
            schema = answer["content"]["application/json"]["schema"]
            body = json.loads(response.data, parse_constant=pytest.fail)
            jsonschema.validate(body, schema | {"components": described["components"]})
        return response

    client.open = checked
    return client


def upload(client, problem, table, kind="models", headers=None, **fields):
    text = table if isinstance(table, str) else table.to_csv(index=False)
    data = {"file": (io.BytesIO(text.encode()), "sent.csv"), **fields}
    # Encoded here: the test client would keep a large body in a file, and never close it.
    form = EnvironBuilder(data=data)
    boundary, body = encode_multipart(CombinedMultiDict([form.form, form.files]))
    form_type = f"multipart/form-data; boundary={boundary}"
    path = f"/api/v1/problems/{problem}/{kind}"
    return client.post(path, data=body, content_type=form_type, headers=headers)


def read_csv(response):
    assert response.mimetype == "text/csv"
    return pd.read_csv(io.BytesIO(response.data), converters={"score": float})  # to the last bit


def own_models(count, rows=300):
    random = np.random.default_rng(0)
    labels = random.random(rows) < 0.4
    margins = {f"m{n}": 2 * labels - 1 + random.normal(0, 1 + n / 4, rows) for n in range(count)}
    return (1 / (1 + np.exp(-pd.DataFrame(margins)))).assign(label=labels.astype(int))


def test_the_description_has_exactly_the_routes(client):
    routes = {
        (re.sub(r"<(?:\w+:)?(\w+)>", r"{\1}", rule.rule), method.lower())
        for rule in client.application.url_map.iter_rules()
        if rule.rule.startswith("/api/v1/")
        for method in rule.methods - {"HEAD", "OPTIONS"}
    }
    paths = client.get("/api/v1/openapi.json").json["paths"]
    assert routes == {(path, method) for path in paths for method in paths[path]}


def test_a_model_on_a_bundled_problem_from_download_to_deletion(client):
    problems = client.get("/api/v1/problems").json
    assert len(problems) == len(bundled_folders(DATA_FOLDER))
    rows = read_csv(client.get("/api/v1/problems/adult/data/test.csv"))
    assert (rows.columns[0], rows.columns[-1]) == ("id", "label")
    sent = rows[["id"]].assign(score=rows["age"] / 100).sample(frac=1, random_state=0)

    response = upload(client, "adult", sent, name="by age")
    assert response.status_code == 201
    (model,) = response.json["models"]
    assert model["scores"]["AUC"] == pytest.approx(roc_auc_score(rows["label"], rows["age"]))
    scores = read_csv(client.get("/api/v1/problems/adult/scores.csv")).set_index("model")
    others = scores["AUC"].drop(model["id"])
    beaten = 100 * (others < model["scores"]["AUC"]).mean()
    assert model["percentiles"]["AUC"] == pytest.approx(beaten)
    assert {each["id"].partition(".")[0] for each in model["neighbors"]} == {"adult"}

    url = f"/api/v1/models/{model['id']}"
    assert client.get(url).json == model
    assert client.patch(url, json={"name": "=age"}).json == model | {"name": "=age"}
    assert client.delete(url).status_code == 204
    assert client.get(url).status_code == 404


def test_a_new_problem_with_reading_options_and_undefined_values(client):
    text = "verdict,svm\nspam,2.5\nham,-1\nspam,0.2\nham,0.4\n"
    response = upload(client, "mail%2F2024", text, label="verdict", positive="spam")
    (model,) = response.json["models"]
    assert (model["scores"]["AUC"], model["scores"]["RMS"]) == (0.75, None)
    assert "not probabilities" in model["undefined"]["RMS"]
    assert set(model["percentiles"].values()) == {None}
    assert client.get("/api/v1/problems").json[-1]["name"] == "mail/2024"


def test_downloaded_predictions_read_back_as_the_same_model(client):
    table = own_models(1).assign(split=["validation", "test"] * 150, group=np.arange(300) % 50)
    (model,) = upload(client, "own", table, name="one").json["models"]
    file = client.get(f"/api/v1/models/{model['id']}/predictions.csv")
    assert read_csv(file)["score"].tolist() == table["m0"].tolist()
    assert upload(client, "own", file.text, name="one").json["models"] == [model]


def test_exported_scores_read_back_unchanged(client):
    export = client.get("/api/v1/problems/telescope/scores.csv")
    response = upload(client, "copy", export.text, "scores")
    assert response.status_code == 201
    again = read_csv(client.get("/api/v1/problems/copy/scores.csv"))
    first, again = (each.drop(columns=["problem", "model"]) for each in (read_csv(export), again))
    first["params"], again["params"] = (each["params"].map(json.loads) for each in (first, again))
    pd.testing.assert_frame_equal(again, first, check_exact=True)


def test_analyses_agree_with_the_exported_scores(client):
    upload(client, "own", own_models(12))
    scores = read_csv(client.get("/api/v1/problems/own/scores.csv"))
    turned = scores[["AUC", "ACC", "RMS"]] * [1, 1, -1]

    query = "problem=own&metrics=AUC,ACC,RMS"
    found = client.get(f"/api/v1/correlations?{query}&method=pearson").json
    assert found["metrics"] == ["AUC", "ACC", "RMS"]
    assert found["matrix"] == pytest.approx(turned.corr().to_numpy())

    found = client.get(f"/api/v1/space?{query}&scaling=std&dimensions=3").json
    distances = np.sqrt(2 * (1 - turned.corr().to_numpy()))
    assert found["distances"] == pytest.approx(distances, abs=1e-6)
    assert squareform(pdist(found["coordinates"])) == pytest.approx(distances, abs=1e-3)

    a, b = scores["model"][[0, 11]]
    auc = client.get(f"/api/v1/compare?a={a}&b={b}").json["metrics"]["AUC"]
    assert auc["difference"] == pytest.approx(scores["AUC"][0] - scores["AUC"][11])
    assert 0 < auc["low"] < auc["difference"] < auc["high"]


def test_in_regret_rows_choose_and_columns_judge(client):
    table = "name,auc,accuracy\norders,0.9,0.8\ncalls,0.6,0.9\nweak,0.6,0.7"
    upload(client, "table", table, "scores")
    found = client.get("/api/v1/regret?problem=table").json
    matrix = pd.DataFrame(found["matrix"], found["metrics"], found["metrics"])
    assert matrix.loc["AUC", "ACC"] == pytest.approx(0.1 / (0.9 - 0.8))
    assert matrix.loc["ACC", "AUC"] == pytest.approx(0.3 / (0.9 - 0.7))


def test_no_problem_means_the_bundled_ones(client):
    found = client.get("/api/v1/space").json
    assert found["metrics"] == list(TEN)
    assert np.shape(found["coordinates"]) == (10, 2)


@pytest.mark.parametrize(
    ("method", "path", "status", "cause"),
    [
        ("GET", "/api/", 404, "no route"),
        ("POST", "/api/v2/models", 404, "no route"),
        ("GET", "/api/v1/problems/adult/models", 405, "POST"),
        ("PUT", "/api/v1/models/x", 405, "GET and PATCH and DELETE"),
        ("POST", "/api/v1/problems/adult/models", 400, '"file"'),
        ("GET", "/api/v1/problems/nowhere/scores.csv", 404, "nowhere"),
        ("GET", "/api/v1/problems/adult/data/all.csv", 404, "train, validation and test"),
        ("GET", "/api/v1/problems/hospital/data/test.csv", 409, "data fetch hospital"),
        ("GET", "/api/v1/models/adult.none", 404, "adult.none"),
        ("PATCH", "/api/v1/models/adult.none", 400, "JSON object"),
        ("GET", "/api/v1/space?dimensions=two", 400, "dimensions"),
        ("GET", "/api/v1/space?scaling=log", 400, "log"),
        ("GET", "/api/v1/space?metrics=AUC,XYZ", 400, "XYZ"),
        ("GET", "/api/v1/correlations?method=best", 400, "best"),
        ("GET", "/api/v1/regret?problem=nowhere", 404, "nowhere"),
        ("GET", "/api/v1/compare?a=adult.one", 400, '"b" is required'),
    ],
)
def test_refusals_are_json_and_name_their_cause(client, method, path, status, cause):
    response = client.open(path, method=method)
    assert response.status_code == status
    assert cause in response.json["error"]


def test_a_bad_file_names_its_line_and_stores_nothing(client):
    response = upload(client, "own", "label,score\n1,0.9\n0,oops\n0,0.2")
    assert response.status_code == 400
    assert "sent.csv, line 3" in response.json["error"]
    assert len(client.get("/api/v1/problems").json) == len(bundled_folders(DATA_FOLDER))


def test_a_view_only_token_gets_aggregates_but_no_rows(client, tmp_path):
    (model,) = upload(client, "patients", own_models(1)).json["models"]
    viewer = create_server(Settings(workspace=tmp_path, token="owner" * 8)).test_client()
    token = create_token(tmp_path, "guest", view_only=True)
    viewer.environ_base["HTTP_AUTHORIZATION"] = f"Bearer {token}"
    url = f"/api/v1/models/{model['id']}"

    assert viewer.get(url).status_code == 200
    assert viewer.get("/api/v1/problems/patients/scores.csv").status_code == 200
    refused = [
        viewer.get(f"{url}/predictions.csv"),
        viewer.get("/api/v1/problems/patients/data/test.csv"),
        viewer.patch(url, json={"name": "mine"}),
        viewer.delete(url),
        upload(viewer, "patients", own_models(2)),
        upload(viewer, "table", "name,auc\na,0.8", "scores"),
    ]
    assert [response.status_code for response in refused] == [403] * 6


def test_slices_are_the_librarys_and_a_view_only_token_sees_no_small_one(client, tmp_path):
    labels, models = noisy_models(600, only=1)
    site = np.repeat(["large", "middling", "small", "secret"], [400, 150, 45, 5])
    add_problem(Explorer(Catalog(tmp_path)), labels, models, **{"slice:site, ward": site})
    query = {"problem": "churn", "by": "site, ward", "metrics": "AUC"}

    def values(**headers):
        answer = client.get("/api/v1/slices", query_string=query, headers=headers)
        assert ("secret" in answer.text) == (not headers)
        return {each["value"]: each["score"] for each in answer.json["slices"]}

    everything = values()
    assert everything["large"] == pytest.approx(roc_auc_score(labels[:400], models["only"][:400]))
    assert set(everything) == set(site)
    # The answer is cached by now. The next smallest goes too, or subtraction would give the five.
    token = create_token(tmp_path, "guest", view_only=True)
    assert set(values(Authorization=f"Bearer {token}")) == {"large", "middling"}
    assert (
        client.get("/api/v1/slices", headers={"Authorization": f"Bearer {token}"}).status_code
        == 400
    )


SURVEY = "id,label,p,w,sex\n1,0,0.2,9,f\n2,1,0.6,1,m\n3,0,0.7,3,f\n4,1,0.9,1,m\n"


def test_settings_and_columns_are_changed_by_a_job(client):
    def done(started):
        assert started.status_code == 202
        path = f"/api/v1/jobs/{started.json['id']}"
        wait_until(lambda: client.get(path).json["state"] != "running")
        return client.get(path).json

    (model,) = upload(client, "Survey", SURVEY, weight="w").json["models"]
    assert model["scores"]["ACC"] == pytest.approx(11 / 14)
    job = done(client.patch("/api/v1/problems/Survey/settings", json={"prevalence": 0.5}))
    assert (job["state"], job["notices"]) == ("done", ["Scored 1 model again."])
    assert client.get(f"/api/v1/models/{model['id']}").json["scores"]["ACC"] == pytest.approx(7 / 8)
    done(upload(client, "Survey", SURVEY, "columns", slice="sex"))
    problem = client.get("/api/v1/problems").json[-1]
    assert (problem["weight"], problem["prevalence"], problem["slices"]) == ("w", 0.5, ["sex"])
    for bad in ({}, [], {"top": 0}, {"colour": 1}, {"weight": "sex"}, {"threshold": "nan"}):
        assert client.patch("/api/v1/problems/Survey/settings", json=bad).status_code == 400


def test_a_view_only_token_gets_no_slice_column_and_changes_no_setting(client, tmp_path):
    (model,) = upload(client, "Survey", SURVEY, slice="sex", ignore="w").json["models"]
    guest = {"Authorization": f"Bearer {create_token(tmp_path, 'guest', view_only=True)}"}
    answers = [
        client.get("/api/v1/problems/Survey/data/test.csv", headers=guest),
        client.get(f"/api/v1/models/{model['id']}/predictions.csv", headers=guest),
        client.patch("/api/v1/problems/Survey/settings", json={"top": 0.5}, headers=guest),
        upload(client, "Survey", SURVEY, "columns", guest, slice="w"),
    ]
    assert [each.status_code for each in answers] == [403] * 4


def test_many_classes_by_every_route(client):
    rows = class_rows(200)
    labels, good, poor = (
        np.array(CLASSES)[rows.targets],
        *(pd.DataFrame(class_probabilities(rows, skill).T, columns=CLASSES) for skill in (2, 0.5)),
    )
    table = good.add_prefix("good_").join(poor.add_prefix("poor_"))
    table = table.assign(label=labels, site=np.arange(200) % 2)
    tree = io.BytesIO(b"child,parent\ncat,pet\ndog,pet\nfox,wild\noak,wild\nrose,wild\n")
    added = upload(client, "zoo", table, hierarchy=(tree, "tree.csv"), slice="site").json
    path = f"/api/v1/models/{added['models'][0]['id']}/confusion"
    problem = client.get("/api/v1/problems").json[-1]
    assert (problem["classes"], problem["hierarchy"][2]) == (list(CLASSES), ["wild", "fox"])

    matrix = confusion_matrix(labels, good.idxmax(axis=1))
    assert client.get(path).json["matrix"] == matrix.tolist()
    assert client.get(f"{path}?level=1").json["matrix"][0][0] == matrix[:2, :2].sum()
    assert [client.get(f"{path}?level={n}").status_code for n in ("0", "3", "top")] == [400] * 3
    assert client.get("/api/v1/select?problem=zoo&metric=HFS").json["model"] == "good"
    gate = client.get("/api/v1/compare?a=good&b=poor&metrics=DST&require=better").json
    assert gate["passed"]
    assert len(client.get("/api/v1/slices?problem=zoo&metrics=ACC").json["slices"]) == 4
    assert list(read_csv(client.get("/api/v1/problems/zoo/data/test.csv"))["label"]) == [*labels]

    for bad in ("tree.csv", {"cat": {"a": 1}}, {"cat": "pet"}, [1]):
        answer = client.patch("/api/v1/problems/zoo/settings", json={"hierarchy": bad})
        assert (answer.status_code, "hierarchy" in answer.json["error"]) == (400, True)


ODD_NUMBERS = ["1e308", "-1e308", "1e-320", "nan", "inf", "-1", "9" * 400, "x"]


def numeric(fields):
    kinds = {name: [each, *each.get("anyOf", ())] for name, each in fields.items()}
    return [n for n in kinds if any(each.get("type") in ("number", "integer") for each in kinds[n])]


def test_no_odd_number_in_any_query_is_served_or_fails_the_server(client):
    (model, _) = upload(client, "own", own_models(2)).json["models"]
    usual = {"problem": "own", "a": "m0", "b": "m1", "model": "m0", "require": "better"}
    tried = set()
    for path, methods in client.get("/api/v1/openapi.json").json["paths"].items():
        parameters = methods.get("get", {}).get("parameters", ())
        for name in numeric({each["name"]: each["schema"] for each in parameters}):
            tried.add(name)
            for value in ODD_NUMBERS:
                url = path.replace("{model}", model["id"])
                status = client.get(url, query_string=usual | {name: value}).status_code
                is_usable = (name, value) == ("margin", "1e-320")
                assert status == (200 if is_usable else 400), (path, name, value)
    assert tried >= {"fp_cost", "budget", "margin", "dimensions", "level"}


def test_no_odd_number_in_an_upload_or_a_setting_fails_the_server(client):
    form = client.get("/api/v1/openapi.json").json["components"]["schemas"]["PredictionsForm"]
    names, table = numeric(form["properties"]), own_models(1)
    assert set(names) >= {"top", "prevalence", "threshold"}
    upload(client, "own", table)
    for name in names:
        for value in ODD_NUMBERS:
            answers = [upload(client, f"{name} {value[:9]}", table, **{name: value})]
            if name != "threshold":  # any finite number can be a threshold for margins
                answers.append(client.patch("/api/v1/problems/own/settings", json={name: value}))
            allowed = {201, 400} if name == "threshold" else {400}
            assert {each.status_code for each in answers} <= allowed, (name, value)


def test_a_blank_parameter_has_its_default_and_the_map_defaults_to_rank(client):
    blank = client.get("/api/v1/space?problem=adult&scaling=&dimensions=&floor=&unknown=1").json
    assert blank == client.get("/api/v1/space?problem=adult&scaling=rank").json


def test_curves_are_of_the_named_model_in_the_selected_calibration(client):
    url = "/api/v1/curves?problem=adult&models=adult.dt-0007&kind=reliability"
    scores = read_csv(client.get("/api/v1/problems/adult/scores.csv?calibration=platt"))
    plain, platt = (client.get(url + each).json["table"] for each in ("", "&calibration=platt"))
    assert {row["model"] for row in plain} == {"adult.dt-0007"}
    (version,) = {row["model"] for row in platt}
    assert version in set(scores["model"]) and version.startswith("adult.dt-0007")

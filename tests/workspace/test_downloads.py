import pytest

from metricspace.errors import ForbiddenError
from metricspace.problems.records import User
from metricspace.server.flask_app import create_server
from metricspace.server.settings import Settings
from metricspace.server.tokens import create_token
from metricspace.workspace.adding.uploads import add_predictions
from metricspace.workspace.downloads import is_downloadable, prediction_rows
from metricspace.workspace.ensembles import predictions_table, search_result, start_search
from metricspace.workspace.explorer import Explorer
from tests.made_up import finished


def test_a_viewer_gets_a_bundled_models_predictions_but_not_a_colleagues(explorer, tmp_path):
    models = explorer.catalog.table("telescope").models
    bundled = models.index[models["has_predictions"]][0]
    prediction_rows(explorer, bundled).to_csv(tmp_path / "mine.csv", index=False)
    [added] = add_predictions(explorer, tmp_path / "mine.csv", "telescope").models

    viewer = Explorer(explorer.catalog.acting_as(User("guest", view_only=True)))
    assert prediction_rows(viewer, bundled).equals(prediction_rows(explorer, bundled))
    offered = [is_downloadable(viewer, viewer.catalog.model(each)) for each in (bundled, added)]
    assert offered == [True, False]
    with pytest.raises(ForbiddenError):
        prediction_rows(viewer, added)
    client = create_server(Settings(workspace=explorer.catalog.workspace)).test_client()
    token = create_token(explorer.catalog.workspace, "guest", view_only=True)
    for file in ("predictions.csv", "rule.json"):
        path = f"/api/v1/models/{added}/{file}"
        assert client.get(path, headers={"Authorization": f"Bearer {token}"}).status_code == 403

    job = finished(viewer, start_search(viewer, [added, bundled], "RMS"))
    ensemble = search_result(viewer, job.id)
    assert added in ensemble.members.index
    with pytest.raises(ForbiddenError):
        predictions_table(viewer, ensemble)

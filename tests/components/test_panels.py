from flask import g

from components.panels import remember_shown
from metricspace.problems.records import User
from metricspace.server.flask_app import create_server
from metricspace.server.settings import Settings


def test_a_drawn_panel_is_shared_only_under_one_prefix_and_with_the_same_rights(tmp_path):
    def shown(text, view_only=False, **settings):
        with create_server(Settings(workspace=tmp_path, **settings)).test_request_context():
            g.user = User("someone", view_only=view_only)
            return remember_shown("panel", lambda: text)

    assert shown("with buttons") == "with buttons"
    assert shown("drawn again") == "with buttons"
    assert shown("without buttons", view_only=True) == "without buttons"
    assert shown("other links", url_prefix="/lab/") == "other links"

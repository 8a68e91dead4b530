"""Builds the dashboard and exposes `server`. `python app.py` serves it."""

import sys

if __name__ == "__main__":
    from metricspace.cli.main import main

    # The launcher checks the settings and the port, and then imports this file as a module.
    sys.argv.insert(1, "serve")
    main()
    sys.exit()

from components.dashboard import create_dashboard
from metricspace.server.flask_app import create_server
from metricspace.server.settings import load_settings
from pages import PAGES

settings = load_settings()
server = create_server(settings)
app = create_dashboard(server, settings.url_prefix, PAGES)

import subprocess
import sys

import pytest

from tests.live_server import environment

# Prints the type of each file that the first page loads, on a system that calls them all text.
MISLED = """
import mimetypes, re
for suffix in (".js", ".css", ".svg"):
    mimetypes.add_type("text/plain", suffix)
from metricspace.server.launcher import load_dashboard
client = load_dashboard().test_client()
loaded = re.findall(r'(?:src|href)="([^"]+(\\.js|\\.css))', client.get("/").text)
for address, suffix in [*loaded, ("/assets/logo.svg", ".svg")]:
    print(suffix, client.get(address).mimetype)
"""


@pytest.mark.slow
def test_scripts_and_styles_have_their_types_whatever_the_system_says(tmp_path):
    printed = subprocess.check_output([sys.executable, "-c", MISLED], env=environment(tmp_path))
    expected = {".js text/javascript", ".css text/css", ".svg image/svg+xml"}
    assert set(printed.decode().splitlines()) == expected

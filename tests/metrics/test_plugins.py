import re
from pathlib import Path

import pytest

from metricspace.errors import InputError
from metricspace.metrics.plugins import load_plugins

ROOT = Path(__file__).parents[2]


def test_a_plugin_that_is_absent_differs_from_one_that_lacks_a_library(tmp_path, monkeypatch):
    (tmp_path / "needy_metrics.py").write_text("import no_such_library")
    with pytest.raises(InputError, match=r"needy_metrics .* PYTHONPATH"):
        load_plugins(["needy_metrics"])
    monkeypatch.syspath_prepend(tmp_path)
    with pytest.raises(InputError, match="no_such_library"):
        load_plugins(["needy_metrics"])


def test_compose_mounts_the_users_modules_where_the_image_looks_for_them():
    mounted = re.search(r"PLUGINS_FOLDER\S*:(/\w+):ro", (ROOT / "compose.yaml").read_text())
    assert f"PYTHONPATH={mounted[1]} " in (ROOT / "Dockerfile").read_text()

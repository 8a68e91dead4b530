import re
from pathlib import Path

import pytest

from metricspace.errors import InputError
from metricspace.server.greeting import greeting
from metricspace.server.settings import Settings, load_settings


def test_settings_come_from_the_environment(monkeypatch):
    for name, value in {"PLUGINS": "a.b, c", "URL_PREFIX": "lab", "TOKEN": ""}.items():
        monkeypatch.setenv(f"METRICSPACE_{name}", value)
    settings = load_settings()
    assert (settings.plugins, settings.url_prefix, settings.token) == (("a.b", "c"), "/lab/", None)


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("MAX_UPLOAD_MB", "lots"),
        ("READ_ONLY", "perhaps"),
        ("URL_PREFIX", "https://lab.example/"),
        ("CACHE_URL", "localhost"),
        ("TOKEN", "two words"),
    ],
)
def test_a_bad_setting_is_named(monkeypatch, name, value):
    monkeypatch.setenv(f"METRICSPACE_{name}", value)
    with pytest.raises(InputError, match=f"METRICSPACE_{name} cannot be used"):
        load_settings()


def test_the_greeting_shows_a_token_that_was_made_but_not_one_that_was_chosen(tmp_path):
    made = greeting(Settings(workspace=tmp_path, host="0.0.0.0", url_prefix="lab"))
    token = (tmp_path / "owner-token").read_text().strip()
    assert made.endswith(f"http://localhost:8050/lab/sign-in?token={token}")
    assert "secret" not in greeting(Settings(workspace=tmp_path, token="secret"))


def test_compose_passes_on_every_setting_but_those_that_the_image_fixes():
    compose = (Path(__file__).parents[2] / "compose.yaml").read_text()
    passed_on = set(re.findall(r"^ +- METRICSPACE_(\w+)", compose, re.MULTILINE))
    assert set(map(str.upper, Settings.model_fields)) - passed_on == {"HOST", "WORKSPACE"}
    assert re.search(r'- ".*:\$\{METRICSPACE_PORT:-8050\}"', compose)

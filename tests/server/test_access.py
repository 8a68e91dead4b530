import logging
import re

import pytest
from flask import request

from metricspace.server import keyring
from metricspace.server.context import app_url, current_explorer, current_user
from metricspace.server.flask_app import create_server
from metricspace.server.settings import Settings
from metricspace.server.tokens import create_token, owner_token, revoke_token

BROWSER = {"Accept": "text/html"}
ELSEWHERE = {"REMOTE_ADDR": "192.0.2.7"}


def bearer(token):
    return {"Authorization": f"Bearer {token}"}


@pytest.fixture
def start(tmp_path):
    def start(**settings):
        server = create_server(Settings(workspace=tmp_path, **settings))

        @server.route("/who", methods=["GET", "POST"])
        def who():
            if request.method == "POST":
                request.get_data()
                current_explorer().catalog.save_metric("mix", {})
            return {"name": current_user().name, "link": app_url("/models")}

        server.add_url_rule("/bug", "bug", lambda: {}["internal detail"])
        return server.test_client()

    return start


def test_loopback_needs_no_set_up(start, tmp_path):
    assert start().get("/who").json["name"] == "local"
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize("settings", [{"host": "0.0.0.0"}, {"host": "::"}, {"proxies": 1}])
def test_any_other_address_makes_a_token_and_keeps_it(start, tmp_path, settings):
    assert start(**settings).get("/who").status_code == 401
    token = owner_token(Settings(workspace=tmp_path))
    assert start(**settings).get("/who", headers=bearer(token)).json["name"] == "owner"
    assert (tmp_path / "owner-token").stat().st_mode & 0o077 == 0


def test_running_open_must_be_asked_for(start):
    refused = start().get("/who", environ_base=ELSEWHERE)
    assert refused.status_code == 403 and "METRICSPACE_OPEN_ACCESS" in refused.json["error"]
    client = start(host="0.0.0.0", open_access=True)
    assert client.get("/who", environ_base=ELSEWHERE).json["name"] == "anyone"
    assert start(open_access=True, token="secret").get("/who").status_code == 401


@pytest.mark.parametrize(
    ("host", "settings", "status"),
    [
        ("127.0.0.1:8050", {}, 200),
        ("[::1]:8050", {}, 200),
        ("lab.example", {}, 400),
        ("localhost.example", {}, 400),
        ("lab.example", {"open_access": True, "host": "0.0.0.0"}, 400),
        ("LAB.example:8443", {"allowed_hosts": "other.example, lab.example"}, 200),
        ("lab.example", {"token": "secret"}, 200),
        ("lab.example", {"token": "secret", "allowed_hosts": "other.example"}, 400),
    ],
)
def test_an_unknown_host_is_refused_naming_the_setting(start, host, settings, status):
    response = start(**settings).get("/who", headers={"Host": host, **bearer("secret")})
    assert response.status_code == status
    assert ("METRICSPACE_ALLOWED_HOSTS" in response.text) == (status == 400)


def test_the_link_swaps_the_token_for_a_cookie_and_stays_out_of_the_log(start, caplog):
    client = start(token="secret")
    assert client.get("/who?a=1", headers=BROWSER).location == "/sign-in?next=/who?a%3D1"
    with caplog.at_level(logging.INFO):
        response = client.get("/sign-in?token=secret&next=/who?a%3D1")
    cookie = response.headers["Set-Cookie"]
    assert response.location == "/who?a=1"
    assert "HttpOnly" in cookie and "SameSite=Lax" in cookie and "Secure" not in cookie
    assert "owner 127.0.0.1 GET /sign-in 303" in caplog.text
    assert "secret" not in caplog.text + cookie
    assert client.get("/who").json["name"] == "owner"
    client.post("/sign-out")
    assert client.get("/who").status_code == 401


@pytest.mark.parametrize(
    "target",
    ["https://a.example", "//a.example", "/\\a.example", "/\t/a.example", "/../out", "x:y"],
)
def test_sign_in_redirects_only_within_the_app(start, target):
    client = start(token="secret", url_prefix="lab")
    assert client.post("/lab/sign-in", data={"token": "secret", "next": target}).location == "/lab/"


def test_a_token_on_any_page_signs_in_and_leaves_the_address(start):
    response = start(token="secret").get(
        "/who?token=secret&a=1", headers=BROWSER, follow_redirects=True
    )
    assert (response.json["name"], response.request.full_path) == ("owner", "/who?a=1")


def test_guessing_is_slowed_for_the_guesser_alone(start, monkeypatch):
    client = start(token="secret")

    def sign_in(token, **options):
        return client.post("/sign-in", data={"token": token}, **options).status_code

    assert [sign_in("wrong") for _ in range(11)] == [401] * 10 + [429]
    assert (sign_in("secret"), sign_in("secret", environ_base=ELSEWHERE)) == (429, 303)
    guesses = [client.get("/who", headers=bearer(n)).status_code for n in range(11)]
    assert guesses == [401] * 10 + [429]
    monkeypatch.setattr(keyring, "FAILURE_SECONDS", 0)
    assert sign_in("secret") == 303


def test_revoking_a_token_ends_its_sessions_and_locks_out_no_one_else(start, tmp_path):
    client = start(token="secret")
    token = create_token(tmp_path, "ci")
    client.post("/sign-in", data={"token": token})
    assert client.get("/who").json["name"] == "ci"
    assert token not in (tmp_path / "tokens.json").read_text()
    revoke_token(tmp_path, "ci")
    assert client.get("/who").status_code == 401
    assert {client.get("/who", headers=bearer(token)).status_code for _ in range(20)} == {401}
    assert client.get("/who", headers=bearer("secret")).status_code == 200


def test_a_view_only_token_and_read_only_mode_change_nothing(start, tmp_path):
    guest = bearer(create_token(tmp_path, "guest", view_only=True))
    client = start(token="secret")
    assert client.get("/who", headers=guest).status_code == 200
    assert client.post("/who", headers=guest).status_code == 403
    assert start(read_only=True).post("/who").status_code == 403
    assert not (tmp_path / "catalog.sqlite").exists()


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({}, 200),
        ({"Origin": "http://localhost"}, 200),
        ({"Sec-Fetch-Site": "same-origin", "Origin": "https://proxy.example"}, 200),
        ({"Sec-Fetch-Site": "same-site"}, 403),
        ({"Sec-Fetch-Site": "cross-site"}, 403),
        ({"Origin": "http://localhost:3000"}, 403),
        ({"Origin": "null"}, 403),
    ],
)
def test_cross_site_writes_are_refused(start, headers, status):
    assert start().post("/who", headers=headers).status_code == status


def test_a_body_or_an_address_over_the_limit_is_refused(start):
    client = start(max_upload_mb=1)
    assert client.post("/who", data=bytes(2**20)).status_code == 200
    refused = client.post("/who", data=bytes(2**21))
    assert refused.status_code == 413 and "1 MB" in refused.json["error"]
    assert client.get("/who?problem=" + "x" * 9000).status_code == 400


def test_the_prefix_works_whether_or_not_the_proxy_strips_it(start):
    client = start(token="secret", url_prefix="/lab/ms", proxies=1)
    assert client.get("/lab/ms/who", headers=BROWSER).location == "/lab/ms/sign-in?next=/who"
    for path in ("/lab/ms/who", "/who"):
        assert client.get(path, headers=bearer("secret")).json["link"] == "/lab/ms/models"
    response = client.get("/lab/ms/sign-in?token=secret", headers={"X-Forwarded-Proto": "https"})
    assert {"Secure", "Path=/lab/ms/"} <= set(response.headers["Set-Cookie"].split("; "))


def test_a_forwarded_address_is_believed_only_from_a_declared_proxy(start, caplog):
    with caplog.at_level(logging.INFO):
        for proxies in (0, 1):
            start(proxies=proxies).get("/a%0Ab", headers={"X-Forwarded-For": "192.0.2.7"})
    lines = [message.rsplit(" ", 3)[0] for message in caplog.messages]
    assert lines == ["- 127.0.0.1 GET /a%0Ab", "- 192.0.2.7 GET /a%0Ab"]


@pytest.mark.parametrize("headers", [{}, BROWSER])
def test_an_unexpected_error_shows_only_an_id_that_is_in_the_log(start, caplog, headers):
    response = start().get("/bug", headers=headers)
    [error_id] = re.findall(r"under error (\w+)", response.text)
    assert response.status_code == 500 and "internal detail" not in response.text
    assert error_id in caplog.text and "KeyError: 'internal detail'" in caplog.text


@pytest.mark.parametrize("path", ["/healthz", "/sign-in", "/who"])
def test_every_answer_has_the_security_headers(start, path):
    headers = start(token="secret").get(path).headers
    assert headers["X-Content-Type-Options"] == "nosniff"
    assert headers["Cache-Control"] == "no-store"
    assert "frame-ancestors 'none'" in headers["Content-Security-Policy"]
    assert "unsafe-inline" not in headers["Content-Security-Policy"].partition("script-src")[2]


@pytest.mark.parametrize(
    "header", [{"X-Forwarded-For": "192.0.2.7"}, {"Forwarded": "for=192.0.2.7"}]
)
def test_a_proxys_visitor_is_not_taken_for_the_owner(start, tmp_path, header):
    refusal = start().get("/who", headers=header)
    assert refusal.status_code == 403 and "METRICSPACE_PROXIES" in refusal.json["error"]
    named = header | bearer(create_token(tmp_path, "ann"))
    assert start().get("/who", headers=named).json["name"] == "ann"
    assert start(open_access=True).get("/who", headers=header).json["name"] == "anyone"

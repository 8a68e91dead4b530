"""The manual's nginx set-up, for real: TLS, a URL prefix, a token and two workers."""

import re
import shutil
import subprocess
from pathlib import Path
from urllib.parse import urljoin

import pytest

from metricspace.server.tokens import create_token
from tests.durability.uploads import LABELS, PROBLEM, scores_of, send
from tests.live_server import GUNICORN, free_port, listening, serving
from tests.pages.contents import PATHS

pytestmark = pytest.mark.skipif(
    not (shutil.which("nginx") and shutil.which("openssl")), reason="needs nginx and openssl"
)

MANUAL = Path(__file__).parents[2] / "docs" / "deployment.md"
TOKEN = "the-owners-secret"


@pytest.fixture(scope="module")
def workspace(tmp_path_factory):
    return tmp_path_factory.mktemp("proxied") / "workspace"


@pytest.fixture(scope="module")
def server(browser, workspace):
    settings = {"url_prefix": "/metricspace/", "proxies": 1, "token": TOKEN}
    with serving(workspace, GUNICORN, **settings) as running:
        yield running


@pytest.fixture(scope="module")
def proxy(server, tmp_path_factory):
    folder, port = tmp_path_factory.mktemp("nginx"), free_port()
    certify = "openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=localhost"
    files = "-keyout lab.example.org.key -out lab.example.org.pem"
    subprocess.run(f"{certify} {files}".split(), cwd=folder, check=True, capture_output=True)
    [site] = re.findall(r"```nginx\n(.*?)```", MANUAL.read_text(), re.DOTALL)
    site = re.sub("/etc/ssl|/var/log/nginx", str(folder), site)
    site = site.replace("443", f"127.0.0.1:{port}", 1).replace("http://127.0.0.1:8050", server.url)
    kinds = ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")
    temporary = "".join(f"{kind}_temp_path {folder}/{kind};" for kind in kinds)
    (folder / "nginx.conf").write_text(
        "daemon off; master_process off; pid nginx.pid; error_log stderr; events {}\n"
        f"http {{ access_log off; {temporary}\n{site}}}"
    )
    command = ["nginx", "-p", str(folder), "-c", "nginx.conf", "-e", "stderr"]
    with listening(command, port, folder / "nginx.log"):
        yield f"https://localhost:{port}/metricspace", folder / "metricspace.log"


@pytest.fixture
def tab(open_tab, proxy):
    return open_tab(proxy[0], ignore_https_errors=True)


def links(tab, selector):
    return tab.page.locator(selector).evaluate_all("links => links.map((link) => link.href)")


def check_links_and_downloads(tab):
    """Every link stays under the prefix, and every kind of download arrives."""
    assert [url for url in links(tab, "a[href^='/']") if not url.startswith(f"{tab.url}/")] == []
    for url in links(tab, "a[download]"):
        assert tab.page.request.get(url).headers["content-type"].startswith("text/csv"), url
    beginnings = {"CSV": b"", "LaTeX": b"", "SVG": b"<svg", "PNG": b"\x89PNG"}
    for kind, beginning in beginnings.items():
        drawn = tab.page.locator(".panel:not(:has(.state .message))")
        for button in drawn.locator(f"[aria-label$=' as {kind}']:visible").all()[:1]:
            content = tab.download(button.get_attribute("aria-label"))
            assert len(content) > 20 and content.startswith(beginning)


def test_signing_in_leads_to_the_page_that_was_asked_for_and_out_again(tab, server, proxy):
    tab.open("/learners?problem=adult").field("Token").fill(TOKEN)
    tab.press("Sign in")
    assert tab.page.url.startswith(f"{tab.url}/learners?problem=adult")
    [cookie] = tab.page.context.cookies()
    assert (cookie["path"], cookie["secure"], cookie["httpOnly"]) == ("/metricspace/", True, True)

    tab.press("Sign out").open("/models")
    assert tab.page.url == f"{tab.url}/sign-in?next=/models"
    assert "Signed in as owner" in tab.open(f"/sign-in?token={TOKEN}&next=/metrics").text("nav")
    for log in (server.log.read_text(), proxy[1].read_text()):
        assert "/sign-in" in log and TOKEN not in log


def test_every_page_with_its_links_and_downloads(tab):
    tab.open(f"/sign-in?token={TOKEN}")
    for path in PATHS:
        tab.page.locator(f"nav a[href='/metricspace{path}']").click()
        assert tab.settle().page.url.split("?")[0] == tab.url + path
        assert "Page not found" not in tab.text()
        check_links_and_downloads(tab)


def test_an_upload_lands_on_its_report_under_its_senders_name(tab, workspace, explorer):
    rows = "".join(f"{y},{score}\n" for y, score in zip(LABELS, scores_of(0), strict=True))
    file = {"name": "mine.csv", "mimeType": "text/csv", "buffer": f"label,score\n{rows}".encode()}
    tab.open(f"/sign-in?token={create_token(workspace, 'ci')}&next=/upload")
    tab.page.locator(".picker.large input").set_input_files(file)
    tab.field("Name of the new problem").fill("Churn")
    tab.press("Add 1 model").page.wait_for_url(f"{tab.url}/model/*")
    check_links_and_downloads(tab.settle())
    assert explorer.catalog.added_models("mine")[1][0].added_by == "ci"

    check_links_and_downloads(tab.open("/upload"))
    assert tab.download("Download the predictions of mine").count(b"\n") == len(LABELS) + 1


def test_a_view_only_token_browses_and_is_offered_no_row(tab, server, workspace):
    with server.client(headers={"Authorization": f"Bearer {TOKEN}"}) as client:
        model_id = send(client, 0).json()["models"][0]["id"]
    tab.open(f"/sign-in?token={create_token(workspace, 'guest', view_only=True)}&next=/upload")
    assert "Uploads are off" in tab.text()
    offered = [url for url in links(tab, "a[download]") if f"/{PROBLEM}" in url]
    assert offered == [f"{tab.url}/api/v1/problems/{PROBLEM}/scores.csv"]
    assert "AUC" in tab.open(f"/model/{model_id}").text("#model-report-scores")
    rows = urljoin(f"{tab.url}/", f"api/v1/models/{model_id}/predictions.csv")
    assert tab.page.request.get(rows).status == 403

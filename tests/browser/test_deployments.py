"""A published file under waitress and gunicorn: directly, behind nginx, and through a TCP relay."""

import json
import re
import runpy
import sys
from contextlib import ExitStack
from types import SimpleNamespace
from urllib.parse import urlsplit

import pytest

from slopewise.server.app import create_app
from slopewise.server.settings import THREADS, Settings
from slopewise.state import MAX_ADDRESS
from tests.browser.harness import running
from tests.server.deployments import NGINX, ROOT, answer_to_headers, ask, gunicorn, nginx, relay

SECRET = b"x,salary\n1,71001\n2,71004\n3,71005\n4,71009\n"
STATIC = {"/stats/assets/", "/stats/_dash-component-suites/", "/stats/_favicon.ico"}
every_way = pytest.mark.parametrize("way", ["directly", "relay", *NGINX])


@pytest.fixture(scope="module", params=["waitress"] if sys.platform == "win32" else ["waitress", "gunicorn"])
def site(request, tmp_path_factory):
    folder = tmp_path_factory.mktemp(request.param)
    (folder / "secret.csv").write_bytes(SECRET)
    start = {"waitress": running, "gunicorn": gunicorn}[request.param]
    with ExitStack() as stack:
        settings = {"SLOPEWISE_PUBLISH": str(folder / "secret.csv"), "SLOPEWISE_PREFIX": "/stats/"}
        printed = stack.enter_context(start(folder, **settings))
        port, key = urlsplit(printed).port, (folder / "store" / "access-key").read_text().strip()
        assert key == (printed.partition("?key=")[2] or printed.key)
        ports = {"directly": port, "relay": stack.enter_context(relay(port))} | stack.enter_context(nginx(folder, port))
        urls = {way: f"http://127.0.0.1:{port}/stats/" for way, port in ports.items()}
        yield SimpleNamespace(server=request.param, folder=folder, port=port, key=key, urls=urls)


@pytest.fixture(scope="module")
def routes(tmp_path_factory):
    """Each method of each route in the app's own table, but /health and static files."""
    rules = create_app(Settings(tmp_path_factory.mktemp("routes"), prefix="/stats/")).server.url_map.iter_rules()
    return [
        (method, re.sub(r"<.*?>", "rows.csv", rule.rule))
        for rule in rules
        if rule.endpoint != "health" and rule.rule.partition("<")[0] not in STATIC
        for method in rule.methods
    ]


@every_way
def test_every_route_refuses_a_visitor_with_no_key(site, routes, way):
    origin = site.urls[way].removesuffix("/stats/")
    assert {("GET", "/stats/download/rows.csv"), ("POST", "/stats/share"), ("POST", "/stats/upload")} < set(routes)
    for method, path in routes:
        # nginx answers for itself outside its location.
        if path.startswith("/stats/") or way not in NGINX:
            answer = ask(f"{origin}{path}?data=secret", method, headers={"Connection": "keep-alive"})
            assert answer.status == 403, (method, path)
            assert method == "HEAD" or b"needs its access key" in answer.content
            assert site.key not in f"{answer.headers}{answer.content}"
    for path in ("health", "assets/base.css"):
        assert ask(site.urls[way] + path).status == 200


@every_way
def test_with_the_key_a_file_goes_up_and_comes_down(site, way):
    url, content = site.urls[way], b"x,y\n" + b"".join(b"%d,%d\n" % (n, n * n % 977) for n in range(20_000))
    assert b"71009" in ask(f"{url}download/rows.csv?key={site.key}").content
    upload = json.loads(ask(f"{url}upload?name=a.csv&key={site.key}", "POST", content).content)["id"]
    assert (site.folder / "store" / "uploads" / upload / "original").read_bytes() == content
    assert ask(f"{url}download/rows.csv?data={upload}&key={site.key}").content.count(b"\n") == 20_001


@every_way
def test_the_share_link_opens_in_a_fresh_browser(site, way, visitor):
    url = site.urls[way]
    panel = ask(f"{url}share?key={site.key}", "POST", f"{url}?data=secret&formula=salary+~+I(x^2)").content.decode()
    link = re.search(r'<input value="(.*?)"', panel)[1].replace("&amp;", "&")
    colleague = visitor(url)
    colleague.page.goto(link)
    assert [row[0] for row in colleague.settle().table()] == ["(Intercept)", "I(x^2)"]
    assert "key=" not in colleague.page.url


def test_share_names_the_option_of_the_server_in_use(site):
    url = site.urls["directly"]
    advice = {"waitress": "Slopewise with --host 0.0.0.0.", "gunicorn": f"gunicorn with --bind 0.0.0.0:{site.port}."}
    assert advice[site.server] in ask(f"{url}share?key={site.key}", "POST", url).content.decode()


@pytest.mark.parametrize("size", ["Content-Length: 200000000", "Transfer-Encoding: chunked"])
@pytest.mark.parametrize("path", ["/stats/upload?name=a.csv", "/upload", "/stats/share", "/stats/assets/base.css"])
def test_a_large_request_with_no_key_is_refused_before_its_body(site, path, size):
    status, said = answer_to_headers(site.port, f"POST {path} HTTP/1.1\r\n{size}")
    assert (status, "needs its access key" in said) == (403, True)


def test_only_an_upload_is_waited_for(site):
    large = "HTTP/1.1\r\nContent-Length: 200000000"
    assert answer_to_headers(site.port, f"POST /stats/share?key={site.key} {large}")[0] == 413
    assert answer_to_headers(site.port, f"GET /stats/health {large}")[0] == 200


def test_the_longest_address_is_served_and_an_endless_one_is_not(site):
    address = f"{site.urls['directly']}download/rows.csv?key={site.key}&pad="
    assert b"71009" in ask(address + "x" * (MAX_ADDRESS - 100)).content
    assert ask(address + "x" * (MAX_ADDRESS + 66_000)).status == {"waitress": 431, "gunicorn": 414}[site.server]


def test_logs_hold_neither_the_key_nor_cells(site):
    address = f"{site.urls['directly']}upload?key={site.key}"
    assert ask(address, "POST", b"x\n1\n2\n3\nconfidential\x01\x02\x03\x04").status == 422
    ask(f"{site.urls['directly']}health?key={site.key}")
    logged = "".join(log.read_text() for log in site.folder.glob("[sg]*.log"))
    assert site.server == "waitress" or "/upload" in logged
    assert site.key not in logged
    assert "confidential" not in logged


@pytest.mark.skipif(sys.platform == "win32", reason="gunicorn does not run on Windows")
def test_gunicorn_has_threads_and_lets_a_long_fit_finish():
    settings = runpy.run_path(ROOT / "gunicorn.conf.py")
    assert (settings["worker_class"], settings["threads"], settings["timeout"]) == ("gthread", THREADS, 0)

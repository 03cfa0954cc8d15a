"""Guests, frames on another site, the choice of address in Share, and the main path in Firefox."""

import http.server
import threading
from urllib.parse import urlsplit

import pytest

from slopewise.server import sharing
from slopewise.server.app import create_app
from slopewise.server.settings import Settings
from tests.browser.firefox import ENTER, firefox
from tests.browser.harness import Dashboard, launch, running

TABLE = "wt,mpg,who\n1,21,Zelda\n2,24,Zelda\n3,25,Yann\n4,29,Yann\n5,30,Yann\n"
KEY = "a+key/with+signs=="


@pytest.fixture
def table(tmp_path):
    (tmp_path / "mine.csv").write_text(TABLE)
    return tmp_path / "mine.csv"


@pytest.fixture(scope="module")
def stats(tmp_path_factory):
    """Under a name that is not localhost, where plain HTTP gets no Secure cookies and no Sec-Fetch headers."""
    folder = tmp_path_factory.mktemp("stats")
    (folder / "store").mkdir()
    (folder / "store" / "access-key").write_text(KEY)
    with running(folder, "mtcars", SLOPEWISE_FRAME_ANCESTORS="http://course.test:*") as address:
        yield address.replace("127.0.0.1", "stats.test")


@pytest.fixture(scope="module")
def course(stats):
    class Page(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_response(200)
            self.send_header("Content-Type", "text/html")
            self.end_headers()
            self.wfile.write(f'<iframe src="{stats}{self.path[1:]}" width="1250" height="700"></iframe>'.encode())

        def log_message(self, *_):
            pass

    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), Page) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://course.test:{server.server_port}/"
        server.shutdown()


@pytest.fixture(scope="module")
def fox(tmp_path_factory):
    with firefox(tmp_path_factory.mktemp("firefox")) as browser:
        yield browser


@pytest.fixture(scope="module")
def chromium(playwright):
    flags = ["--host-resolver-rules=MAP * 127.0.0.1", "--no-proxy-server", "--test-third-party-cookie-phaseout"]
    with launch(playwright, *flags) as browser:
        yield browser


def upload(app, path, within="#rail", key="data"):
    app.page.locator(f"{within} input[type=file]").set_input_files(path)
    app.page.wait_for_function("key => location.search.includes(`${key}=upload-`)", arg=key)
    return app.settle()


def downloaded(page, link):
    with page.expect_download() as download:
        link.click()
    return download.value.path().read_text(encoding="utf-8-sig")


def test_a_guest_sees_no_upload_but_their_own(visitor, url, table):
    holder, guest = upload(visitor().open(), table), visitor(str(url), locale="en-US")
    name, formula = holder.address["data"], holder.formula
    # Without its cookies, the owner's browser is that of anyone who has the key.
    assert holder.forget()
    assert holder.open(data=name).formula == formula
    assert "needs the access key" in guest.open(data=name).text("#unopened")
    assert "mine.csv" not in guest.page.content()
    # The same screen, once it is in the cache.
    predicting = {"data": "mtcars", "view": "predict", "new": name}
    assert "Zelda" in holder.go(**predicting).text("#new-rows")
    assert "needs the access key" in guest.go(**predicting).text()
    assert not any(secret in guest.page.content() for secret in ("Zelda", "mine.csv", url.key))
    assert "mine.csv" in upload(guest.go(data="iris"), table).follow("Data", "nav").text("#reading")


def test_a_frame_on_another_site_needs_no_cookies(chromium, course, table):
    with chromium.new_page(viewport={"width": 1440, "height": 900}) as page:
        app = Dashboard(page, course)
        page.goto(f"{course}?data=mtcars&key={KEY}")
        frame = app.page = page.frames[1]
        assert app.settle().formula == "mpg ~ wt"
        upload(app.follow("Predict", "nav"), table, "#view", "new")
        assert "Zelda" in downloaded(page, frame.locator('#new-rows a[href^="download/"]').first)
        upload(app, table).follow("Data", "nav")
        assert len(app.table("#uploads")) == 2
        assert app.press("Share").page.input_value("#share-link").endswith("&key=a%2Bkey%2Fwith%2Bsigns%3D%3D")
        assert "key=" not in urlsplit(frame.url).query
        assert (page.context.cookies(), app.errors) == ([], [])

        frame.evaluate("() => { document.body.replaceChildren(); location.reload(); }")
        assert "mine.csv" in page.frame_locator("iframe").locator("#reading").inner_text()
        page.goto(f"{course}?data=mtcars")
        assert "needs its access key" in page.frame_locator("iframe").locator("main").inner_text()


def test_the_main_path_in_firefox(fox, stats, table):
    fox.send("Navigate", url=f"{stats}?key={KEY}")
    fox.settle().upload(table).click("#formula").evaluate("document.activeElement.select()")
    fox.type("#formula", f"mpg ~ I(2 * wt){ENTER}")
    assert fox.read("#formula", "value") == "mpg ~ I(2 * wt)"
    assert "key" not in fox.evaluate("location.href")
    coefficients = fox.read("#coefficients tbody")
    assert "1.15" in coefficients
    assert fox.find(".chart .main-svg")
    link = fox.click('[data-action="share"]').read("#share-link", "value")
    assert "I(2 * wt)" in fox.click('[data-action="close"]').download("coefficients.csv")

    fox.send("DeleteAllCookies")
    fox.send("Navigate", url=link.partition("&key=")[0])
    assert "needs its access key" in fox.read("main")
    fox.send("Navigate", url=link)
    assert fox.settle().read("#coefficients tbody") == coefficients


def test_a_frame_on_another_site_in_firefox(fox, course, table):
    fox.send("Navigate", url=f"{course}?key={KEY}")
    fox.send("SwitchToFrame", id=0)
    fox.settle().upload(table).click('nav a[href*="view=data"]')
    assert "mine.csv" in fox.read("#uploads")
    assert fox.download("rows.csv").count("\n") == 6


def test_the_sender_chooses_among_addresses(visitor, url, tmp_path, monkeypatch):
    monkeypatch.setattr(sharing, "public_hosts", lambda *_: {"192.0.2.7": "wlan0", "198.51.100.4": "eth0"})
    elsewhere = create_app(Settings(tmp_path, require_key=False), "0.0.0.0").server.test_client()

    def share(route):
        answer = elsewhere.post(f"/share?{urlsplit(route.request.url).query}", data=route.request.post_data)
        route.fulfill(body=answer.text, content_type="text/html")

    app = visitor(str(url), locale="en-US").open(data="mtcars")
    app.page.route("**/share*", share)
    first = app.press("Share").page.get_attribute("dialog img", "src")
    assert urlsplit(app.page.input_value("#share-link")).hostname == "192.0.2.7"
    app.page.get_by_label("Address on their network").select_option(label="198.51.100.4 (eth0)")
    app.page.wait_for_selector('#share-link[value^="http://198.51.100.4:"]')
    assert app.page.get_attribute("dialog img", "src") != first
    assert app.page.evaluate("document.activeElement.value") == "198.51.100.4"

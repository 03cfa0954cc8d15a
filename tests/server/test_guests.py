"""The one way in without the key: bundled tables and one's own uploads, on loopback, with nothing published."""

from dataclasses import replace

import pytest

import slopewise as sw
from slopewise.export.downloads import DOWNLOADS
from slopewise.server.access import access_key
from slopewise.server.app import create_app
from slopewise.server.settings import Settings
from tests.server.deployments import ROOT

PRIVATE = b"wt,mpg,who\n1,21,Zelda\n2,24,Zelda\n3,25,Yann\n4,29,Yann\n"


@pytest.fixture(scope="module")
def settings(tmp_path_factory):
    return Settings(tmp_path_factory.mktemp("store"))


@pytest.fixture(scope="module")
def server(settings):
    return create_app(settings, "127.0.0.1").server


@pytest.fixture(scope="module")
def holder(server, settings):
    browser = server.test_client()
    browser.get("/", query_string={"key": access_key(settings)})
    return browser


def upload(browser):
    return browser.post("/upload?name=payroll.csv", data=PRIVATE).json["id"]


def test_a_guest_has_bundled_tables_and_their_own_uploads_and_never_the_key(server, settings):
    guest = server.test_client()
    answers = [guest.get("/"), guest.get("/?key=wrong", follow_redirects=True), guest.get("/_dash-layout")]
    own = upload(guest)
    answers += [guest.get("/download/rows.csv?data=iris"), guest.get(f"/download/rows.csv?data={own}")]
    answers += [guest.get(f"/download/predictions.csv?data=mtcars&new={own}")]
    answers += [guest.post("/share", data=f"http://localhost/?data={own}"), guest.delete(f"/upload/{own}")]
    assert {answer.status_code for answer in answers} == {200}
    assert "Zelda" in answers[-3].text
    assert "opens in this browser only" in answers[-2].text
    assert not any(access_key(settings) in f"{answer.headers}{answer.text}" for answer in answers)


def test_a_guest_gets_nothing_of_another_upload(server, holder):
    guest, other = server.test_client(), upload(server.test_client())
    as_new = f"/download/predictions.csv?data=mtcars&new={other}"
    # The key opens it, which also puts it in the cache.
    assert "Zelda" in holder.get(as_new).text
    assert holder.get(f"/download/rows.csv?data={other}").status_code == 200
    for address in [as_new, *(f"/download/{download.name}?data={other}" for download in DOWNLOADS)]:
        refusal = guest.get(address)
        assert (refusal.status_code, "needs the access key" in refusal.text) == (422, True), address
    assert "payroll" not in guest.post("/share", data=f"http://localhost/?data={other}&new={other}").text
    assert guest.delete(f"/upload/{other}").status_code == 403


@pytest.mark.parametrize(
    ("host", "changes", "frames"),
    [
        (None, {}, None),
        ("0.0.0.0", {}, None),
        ("127.0.0.1", {"local_access": False}, None),
        ("127.0.0.1", {"publish": (ROOT / "data" / "iris.csv",)}, None),
        ("127.0.0.1", {"publish": (next((ROOT / "slopewise" / "lessons").glob("*.toml")),)}, None),
        ("127.0.0.1", {}, "iris"),
    ],
)
def test_no_other_server_admits_guests(settings, host, changes, frames):
    app = create_app(replace(settings, **changes), host, frames and {"mine": sw.load(frames)})
    assert app.server.test_client().get("/").status_code == 403

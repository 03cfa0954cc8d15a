import gzip
from concurrent.futures import ThreadPoolExecutor

import pytest

from slopewise.errors import SlopewiseError
from slopewise.server.access import access_key, with_key
from slopewise.server.settings import Settings
from tests.server.guarded_app import make

REMOTE = {"base_url": "http://stats.example", "environ_base": {"REMOTE_ADDR": "192.0.2.7"}}


@pytest.fixture
def client(tmp_path):
    return lambda **settings: make(Settings(tmp_path, **settings)).test_client()


def test_the_key_is_made_once(tmp_path):
    assert len(set(ThreadPoolExecutor(8).map(access_key, [Settings(tmp_path / "new")] * 16))) == 1


@pytest.mark.parametrize("content", [b"\0" * 33, b"\xff" * 33, b"short\n", b"a" * 16 + b"\0" * 17])
def test_a_damaged_key_file_is_no_key(tmp_path, content):
    (tmp_path / "access-key").write_bytes(content)
    with pytest.raises(SlopewiseError, match="at least 16 printable characters"):
        access_key(Settings(tmp_path))


@pytest.mark.parametrize("key", ["abc+def/ghi+jkl==", "a&b #c %41 é; 0123456789"])
def test_any_key_survives_a_link_and_a_cookie(client, tmp_path, key):
    (tmp_path / "access-key").write_text(key, encoding="utf-8")
    browser = client()
    assert browser.get(with_key("/?data=iris", key), **REMOTE).location == "/?data=iris"
    assert browser.post("/callback", **REMOTE).json["key"] == key


def test_a_key_can_be_pasted_into_an_address_or_sent_as_a_header(client, tmp_path):
    (tmp_path / "access-key").write_text(key := "abc+def/ghi+jkl==")
    assert client().post(f"/callback?key={key}", **REMOTE).json["key"] == key
    assert client().post("/callback", headers={"Slopewise-Key": key}, **REMOTE).json["key"] == key


@pytest.mark.parametrize("headers", [{}, {"Connection": "keep-alive"}, {"X-Forwarded-For": "127.0.0.1"}])
def test_no_request_is_local_enough_to_need_no_key(tmp_path, headers):
    browser = make(Settings(tmp_path), admits_guests=False).test_client()
    for address in ("/", "/?key=wrong", "/?key=", "/?key=é", "/missing"):
        refusal = browser.get(address, headers=headers)
        assert (refusal.status_code, "access key" in refusal.text) == (403, True)
        assert "Set-Cookie" not in refusal.headers
    assert browser.get("/health").json == {"status": "ok"}


@pytest.mark.parametrize("host", ["stats.example", "localhost.stats.example"])
def test_a_site_that_points_its_name_here_is_no_guest(client, host):
    assert client().get("/").status_code == 200
    assert client().get("/", base_url=f"http://{host}").status_code == 403


@pytest.mark.parametrize("path", ["/stats/", "/stats", "/"])
def test_the_key_moves_from_the_address_to_a_cookie(client, tmp_path, path):
    browser, key = client(prefix="stats"), access_key(Settings(tmp_path))
    answer = browser.get(f"{path}?formula=y+~+a%2Bb&key={key}&view=fit", **REMOTE)
    assert (answer.status_code, answer.location) == (303, "/stats/?formula=y+~+a%2Bb&view=fit")
    assert all("HttpOnly; Path=/stats/; SameSite=Lax" in cookie for cookie in answer.headers.getlist("Set-Cookie"))
    assert browser.post("/stats/callback", **REMOTE).json["key"] == key


def test_without_a_key_only_known_hosts_are_served(client):
    assert client(require_key=False).get("/", **REMOTE).status_code == 400
    assert client(require_key=False).get("/", base_url="http://192.0.2.1:8050").status_code == 200
    assert client(require_key=False, allowed_hosts=("stats.example",)).post("/callback", **REMOTE).json["key"] is None
    assert client(allowed_hosts=("other.example",)).get("/", **REMOTE).status_code == 400


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({"Origin": "http://localhost"}, 200),
        ({"Origin": "http://stats.example:8080"}, 200),
        ({"Origin": "https://proxy.example", "Sec-Fetch-Site": "same-origin"}, 200),
        ({"Origin": "http://other.example"}, 403),
        ({"Origin": "null"}, 403),
        ({"Origin": "http://localhost:9", "Sec-Fetch-Site": "same-site"}, 403),
    ],
)
def test_origins(client, headers, status):
    assert client(allowed_hosts=("stats.example",)).post("/callback", headers=headers).status_code == status


def test_large_and_compressed_requests_are_refused(client):
    assert client().post("/callback", data=b"x" * 2_000_001).status_code == 413
    bomb = gzip.compress(b" " * 10**7)
    assert client().post("/callback", data=bomb, headers={"Content-Encoding": "gzip"}).status_code == 415


def test_headers(client):
    headers = client().get("/").headers
    assert headers["Referrer-Policy"] == "no-referrer"
    assert "script-src 'self' 'sha256-abc=';" in headers["Content-Security-Policy"]
    assert headers["Content-Security-Policy"].endswith("frame-ancestors 'none'")
    assert client(frame_ancestors=("*",)).get("/").headers["Content-Security-Policy"].endswith("frame-ancestors *")


def test_an_upload_belongs_to_its_browser(client):
    ann, bo = client(), client()
    upload = ann.post("/upload?name=a.csv", data=b"x,y\n" + b"1,2\n" * 600_000).json["id"]
    assert (ann.post("/callback").json["mine"], bo.post("/callback").json["mine"]) == ([upload], [])
    assert "Only the browser" in bo.delete(f"/upload/{upload}").json["error"]
    assert ann.delete(f"/upload/{upload}").status_code == 200
    assert ann.post("/callback").json["mine"] == []


@pytest.mark.parametrize(
    ("content", "length", "cause"),
    [
        (b"", 0, "empty"),
        (bytes(range(256)), 256, "not a kind of file"),
        (b"x,y,z\n1,2,3\n4,5,6\n7,8", 21, "cut short"),
        (b"x,y\n1,2\n", 500, "broke off"),
        (b"x,y\n1,2\n", 10**9 + 1, "limit of 1 GB"),
    ],
)
def test_nothing_is_kept_of_a_bad_upload(client, tmp_path, content, length, cause):
    answer = client().post("/upload?name=a.csv", data=content, environ_overrides={"CONTENT_LENGTH": str(length)})
    assert cause in answer.json["error"]
    assert list(tmp_path.glob("uploads/*")) == []


def test_an_ambiguous_upload_is_kept(client):
    assert "id" in client().post("/upload?name=a.csv", data="x;y\n1.190;2\n3;4\n").json


def test_settings_from_the_environment():
    given = {"SLOPEWISE_REQUIRE_KEY": "off", "SLOPEWISE_STORE_SIZE": "2.5 GB", "SLOPEWISE_ALLOWED_HOSTS": "a, b:80"}
    assert Settings.from_environment(given) == Settings(
        require_key=False, store_bytes=2_500_000_000, allowed_hosts=("a", "b:80")
    )
    with pytest.raises(SlopewiseError, match="SLOPEWISE_REQUIRE_KEY should be on or off"):
        Settings.from_environment({"SLOPEWISE_REQUIRE_KEY": "of"})

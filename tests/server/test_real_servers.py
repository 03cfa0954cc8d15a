"""The guards under waitress and gunicorn, directly and through a proxy on the same machine."""

import http.client
import json
import os
import socket
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path

import pytest

APP = "tests.server.guarded_app:make"
SERVERS = {
    "waitress": ["-m", "waitress", "--listen=127.0.0.1:{port}", "--call", APP],
    "gunicorn": ["-m", "gunicorn", "-b", "127.0.0.1:{port}", "-w", "2", "--access-logfile", "-", APP + "()"],
}
# Like a bare proxy_pass: it names the server as the Host, and adds no forwarding header.
PROXY = """
import http.server, socket, sys
class Proxy(http.server.BaseHTTPRequestHandler):
    def do_GET(self):
        with socket.create_connection(("127.0.0.1", int(sys.argv[2]))) as upstream:
            style = self.headers["X-Style"].replace("|", "\\r\\n")
            upstream.sendall(f"GET {self.path} {style}\\r\\nHost: 127.0.0.1:{sys.argv[2]}\\r\\n\\r\\n".encode())
            self.wfile.write(upstream.makefile("rb").readline() + b"\\r\\n")
http.server.HTTPServer(("127.0.0.1", int(sys.argv[1])), Proxy).serve_forever()
"""


@contextmanager
def running(arguments, **how):
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    command = [sys.executable, *(argument.replace("{port}", str(port)) for argument in arguments)]
    with subprocess.Popen(command, cwd=Path(__file__).parents[2], **how) as process:
        try:
            while process.poll() is None:
                with socket.socket() as probe:
                    if probe.connect_ex(("127.0.0.1", port)) == 0:
                        break
                time.sleep(0.05)
            yield port
        finally:
            process.terminate()


def ask(port, path, method="GET", body=None, **headers):
    connection = http.client.HTTPConnection("127.0.0.1", port, timeout=30)
    connection.request(method, path, body, {name.replace("_", "-"): value for name, value in headers.items()})
    answer = connection.getresponse()
    return answer.status, answer.read()


@pytest.mark.parametrize("server", ["waitress"] if sys.platform == "win32" else SERVERS)
def test_the_door_and_the_store(tmp_path, server):
    environment = {**os.environ, "SLOPEWISE_DATA_FOLDER": str(tmp_path), "SLOPEWISE_PREFIX": "/stats"}
    with (tmp_path / "log").open("w") as log, running(SERVERS[server], env=environment, stdout=log, stderr=log) as port:
        assert ask(port, "/stats/", Connection="keep-alive")[0] == 200
        assert ask(port, "/stats/", Host="stats.example")[0] == 403
        key = (tmp_path / "access-key").read_text().strip()
        with running(["-c", PROXY, "{port}", str(port)]) as proxy:
            for style in ("HTTP/1.0", "HTTP/1.1", "HTTP/1.1|Connection: close", "HTTP/1.1|Connection: Keep-Alive"):
                assert ask(proxy, "/stats/", X_Style=style)[0] == 403
                assert ask(proxy, f"/stats/?key={key}", X_Style=style)[0] == 303
        if sys.platform == "linux":
            # A script such as curl, in a process that listens on no port.
            script = f"import urllib.request as u; u.urlopen('http://127.0.0.1:{port}/stats/')"
            assert subprocess.run([sys.executable, "-c", script], env={"no_proxy": "*"}).returncode == 0
        content = b"x,y\n" + b"1,confidential\n" * 300_000
        upload = json.loads(ask(port, f"/stats/upload?name=a.csv&key={key}", "POST", content)[1])["id"]
        assert (tmp_path / "uploads" / upload / "original").read_bytes() == content
        assert ask(port, f"/stats/upload?key={key}", "POST", b"x\n1\n2\n3\nconfidential\x01\x02\x03\x04")[0] == 422
    logged = (tmp_path / "log").read_text()
    assert key not in logged
    assert "confidential" not in logged

"""Real servers and proxies, all on loopback."""

import http.client
import os
import re
import shutil
import signal
import socket
import socketserver
import subprocess
import sys
import threading
import time
from contextlib import contextmanager, suppress
from pathlib import Path
from urllib.parse import urlsplit

ROOT = Path(__file__).parents[2]
_DOCUMENTED = re.search(r"location /stats/ \{(.*?)\}", (ROOT / "docs" / "deployment.md").read_text("utf-8"), re.S)
NGINX = {
    "bare": "proxy_pass http://127.0.0.1:PORT;",
    "like a browser": "proxy_pass http://127.0.0.1:PORT; proxy_http_version 1.1; "
    "proxy_set_header Connection keep-alive;",
    "pooled": 'proxy_pass http://poolPORT; proxy_http_version 1.1; proxy_set_header Connection ""; '
    "proxy_set_header Host $host;",
    "stripping the prefix": "proxy_pass http://127.0.0.1:PORT/;",
    "as documented": _DOCUMENTED[1].replace("8050", "PORT"),
}


def ask(address, method="GET", body=None, headers=None):
    """The response, with its body as `content`. No redirect is followed, and no cookie kept."""
    parts = urlsplit(address)
    connection = http.client.HTTPConnection(parts.hostname, parts.port, timeout=60)
    try:
        connection.request(method, f"{parts.path}?{parts.query}".removesuffix("?"), body, headers or {})
        answer = connection.getresponse()
        answer.content = answer.read()
        return answer
    finally:
        connection.close()


def answer_to_headers(port, head):
    """All that a server says to a request whose body never comes. One that waits for the body times this out."""
    with socket.create_connection(("127.0.0.1", port), timeout=20) as connection:
        connection.sendall(f"{head}\r\nHost: 127.0.0.1\r\n\r\n".encode())
        answer = http.client.HTTPResponse(connection)
        answer.begin()
        return answer.status, answer.read().decode()


def free_ports(count):
    probes = [socket.create_server(("127.0.0.1", 0)) for _ in range(count)]
    ports = [probe.getsockname()[1] for probe in probes]
    for probe in probes:
        probe.close()
    return ports


@contextmanager
def gunicorn(folder, **environment):
    """Yields the address that `gunicorn app:server` prints. Its log, with every request, is gunicorn.log."""
    command = [sys.executable, "-m", "gunicorn", "app:server", "-b", "127.0.0.1:0", "--no-control-socket"]
    command += ["--access-logfile", str(folder / "gunicorn.log")]
    settings = os.environ | {"SLOPEWISE_DATA_FOLDER": str(folder / "store")} | environment
    with subprocess.Popen(command, cwd=ROOT, stdout=subprocess.PIPE, text=True, env=settings) as server:
        try:
            yield re.search(r"http://\S+", server.stdout.readline()).group()
        finally:
            server.send_signal(signal.SIGINT)


@contextmanager
def nginx(folder, upstream):
    """Yields a port for each of the configurations, which pass /stats/ on to the port `upstream`."""
    program = os.environ.get("NGINX") or shutil.which("nginx") or shutil.which("nginx", path="/usr/sbin")
    assert program, "These tests need nginx."
    ports = dict(zip(NGINX, free_ports(len(NGINX)), strict=True))
    lines = [f"{kind}_temp_path {folder / kind};" for kind in ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")]
    lines.append(f"access_log off; upstream pool{upstream} {{ server 127.0.0.1:{upstream}; keepalive 4; }}")
    for name, rules in NGINX.items():
        location = rules.replace("PORT", str(upstream))
        lines.append(f"server {{ listen 127.0.0.1:{ports[name]}; location /stats/ {{ {location} }} }}")
    main = f"daemon off; master_process off; pid {folder / 'nginx.pid'}; events {{}}"
    (folder / "nginx.conf").write_text(f"{main} http {{ {'\n'.join(lines)} }}")
    with subprocess.Popen([program, "-p", folder, "-c", folder / "nginx.conf", "-e", folder / "nginx.log"]) as process:
        try:
            # It writes this once it is listening.
            while not (folder / "nginx.pid").exists():
                assert process.poll() is None, (folder / "nginx.log").read_text()
                time.sleep(0.02)
            yield ports
        finally:
            process.terminate()


@contextmanager
def relay(upstream):
    """Yields a port that passes bytes on unchanged, as `ssh -L` does."""

    def pump(source, sink):
        with suppress(OSError):
            while data := source.recv(1 << 16):
                sink.sendall(data)
            sink.shutdown(socket.SHUT_WR)

    def handle(visitor, *_):
        with socket.create_connection(("127.0.0.1", upstream)) as server:
            threading.Thread(target=pump, args=(visitor, server), daemon=True).start()
            pump(server, visitor)

    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), handle) as server:
        server.daemon_threads = True
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield server.server_address[1]
        finally:
            server.shutdown()

"""What differs on Windows, on macOS and from one network to another, simulated."""

import errno
import mimetypes
import re
import select
import socket
import sys
import threading
from contextlib import contextmanager
from types import SimpleNamespace

import psutil
import pytest
from waitress import wasyncore

from slopewise.errors import SlopewiseError
from slopewise.server import listening
from slopewise.server.addresses import public_hosts
from slopewise.server.announcing import announce
from slopewise.server.app import create_app
from slopewise.server.listening import connection_limit, listen, port_of
from slopewise.server.settings import Settings
from tests.server.deployments import ask
from tests.server.guarded_app import make

INTERFACES = {
    "lo": ["127.0.0.1", "::1"],
    "docker0": ["172.17.0.1"],
    "eth0": ["198.51.100.4"],
    "wlan0": ["fe80::1%wlan0", "2001:db8::7", "192.0.2.7"],
    "usb0": ["169.254.3.3"],
}


@contextmanager
def listened(folder, host="127.0.0.1", port=0):
    server = listen(make(Settings(folder)), host, port)
    thread = threading.Thread(target=server.run, daemon=True)
    thread.start()
    try:
        yield server
    finally:
        server.trigger.pull_trigger(lambda: wasyncore.close_all(server._map))
        thread.join()
        server.task_dispatcher.shutdown()


@pytest.fixture
def network(monkeypatch):
    """The cable in eth0 is out. Nothing is ever sent to these addresses."""
    entries = {
        name: [SimpleNamespace(family=socket.AF_INET6 if ":" in ip else socket.AF_INET, address=ip) for ip in ips]
        for name, ips in INTERFACES.items()
    }
    monkeypatch.setattr(psutil, "net_if_addrs", lambda: entries)
    monkeypatch.setattr(
        psutil, "net_if_stats", lambda: {name: SimpleNamespace(isup=name != "eth0") for name in entries}
    )
    return entries


def test_scripts_are_scripts_whatever_the_registry_says(tmp_path, monkeypatch):
    mimetypes.init()
    for suffix in (".js", ".css"):
        monkeypatch.setitem(mimetypes.types_map, suffix, "text/plain")
    browser = create_app(Settings(tmp_path), "127.0.0.1").server.test_client()
    scripts = re.findall(r'<script src="(.*?)"', browser.get("/").text)
    assert {browser.head(script).mimetype for script in scripts} == {"text/javascript"}
    assert browser.head("/assets/base.css").mimetype == "text/css"


def test_without_poll_the_sockets_fit_in_select(tmp_path, monkeypatch):
    monkeypatch.delattr(select, "poll", raising=False)
    monkeypatch.setitem(sys.modules, "resource", None)
    with listened(tmp_path) as server:
        assert 360 < server.adj.connection_limit < 512
        assert ask(f"http://127.0.0.1:{port_of(server)}/health").status == 200


@pytest.mark.parametrize(("hard", "files", "connections"), [(-1, 4096, 900), (1024, 1024, 480), (256, 256, 96)])
def test_the_limit_on_open_files_is_raised_or_kept_to(monkeypatch, hard, files, connections):
    limits = [(256, hard)]
    resource = SimpleNamespace(
        RLIMIT_NOFILE=8, RLIM_INFINITY=-1, getrlimit=lambda _: limits[-1], setrlimit=lambda _, new: limits.append(new)
    )
    monkeypatch.setitem(sys.modules, "resource", resource)
    monkeypatch.setattr(select, "poll", object, raising=False)
    assert (connection_limit(), limits[-1]) == (connections, (files, hard))


def test_a_port_is_not_bound_twice_under_the_rules_of_windows(tmp_path, monkeypatch):
    exclusive = -5

    class WindowsSocket(socket.socket):
        """SO_REUSEADDR lets it share a port, and is refused once SO_EXCLUSIVEADDRUSE is set."""

        alone = False

        def setsockopt(self, level, option, value):
            if (level, option) == (socket.SOL_SOCKET, exclusive):
                self.alone = True
            elif (level, option) != (socket.SOL_SOCKET, socket.SO_REUSEADDR):
                super().setsockopt(level, option, value)
            elif self.alone:
                raise OSError(errno.EINVAL, "Invalid argument")
            else:
                super().setsockopt(level, socket.SO_REUSEPORT, value)

    if sys.platform != "win32":
        monkeypatch.setattr(socket, "SO_EXCLUSIVEADDRUSE", exclusive, raising=False)
        monkeypatch.setattr(socket, "socket", WindowsSocket)
    with listened(tmp_path) as first:
        with pytest.raises(SlopewiseError, match="Choose another --host or --port"):
            listen(make(Settings(tmp_path)), "127.0.0.1", port_of(first))
        monkeypatch.setattr(listening, "USUAL_PORT", port_of(first))
        with listened(tmp_path, port=None) as second:
            assert port_of(second) != port_of(first)


@pytest.mark.parametrize(("host", "also"), [("::", "127.0.0.1"), ("::1", "[::1]")])
def test_an_ipv6_server_serves_the_address_that_it_prints(tmp_path, host, also):
    with listened(tmp_path, host) as server:
        assert ask(announce(host, port_of(server), Settings(tmp_path))).status == 303
        assert ask(f"http://{also}:{port_of(server)}/health").status == 200


def test_the_addresses_that_others_can_reach(network, tmp_path, capsys):
    assert list(public_hosts("::", Settings())) == ["192.0.2.7", "[2001:db8::7]", "172.17.0.1"]
    assert list(public_hosts("192.0.2.7", Settings())) == ["192.0.2.7"]
    assert list(public_hosts("0.0.0.0", Settings(allowed_hosts=("stats.example",)))) == ["stats.example"]
    announce("0.0.0.0", 8050, Settings(tmp_path, temporary_key="a+b"))
    assert capsys.readouterr().out.splitlines()[1:3] == [
        "Others can open http://192.0.2.7:8050/?key=a%2Bb (wlan0)",
        "Others can open http://172.17.0.1:8050/?key=a%2Bb (docker0)",
    ]


@pytest.mark.parametrize(
    ("host", "environ"), [("0.0.0.0", {}), (None, {"SERVER_SOFTWARE": "gunicorn/27", "SERVER_NAME": "0.0.0.0"})]
)
def test_share_offers_those_addresses(network, tmp_path, host, environ):
    browser = create_app(Settings(tmp_path, require_key=False), host).server.test_client()

    def panel(page, via=""):
        return browser.post(f"/share?via={via}", data=f"http://{page}/?data=iris", environ_overrides=environ).text

    assert 'input value="http://192.0.2.7:8050/?data=iris"' in panel("127.0.0.1:8050")
    assert 'input value="http://192.0.2.7:8050/?data=iris"' in panel("0.0.0.0:8050", "elsewhere.example")
    assert 'input value="http://172.17.0.1:8050/?data=iris"' in panel("localhost:8050", "172.17.0.1")
    assert 'input value="http://stats.example/?data=iris"' in panel("stats.example")
    network.clear()
    assert "Connect it to a network" in panel("localhost:8050")

"""The system's Firefox, driven over Marionette, its built-in protocol. Playwright needs a build of its own."""

import json
import os
import shutil
import socket
import subprocess
import time
from contextlib import contextmanager

from tests.browser.harness import SETTLED

ENTER = "\ue007"


def eventually(found, seconds=60):
    deadline = time.monotonic() + seconds
    while not (result := found()):
        assert time.monotonic() < deadline, "It never happened."
        time.sleep(0.05)
    return result


@contextmanager
def firefox(profile):
    """Every name leads to loopback, and third-party cookies are blocked."""
    program = os.environ.get("FIREFOX") or shutil.which("firefox-esr") or shutil.which("firefox")
    assert program, "These tests need Firefox."
    preferences = {
        "marionette.port": 0,
        "network.proxy.type": 0,
        "network.dns.forceResolve": "127.0.0.1",
        "network.trr.mode": 5,
        "network.cookie.cookieBehavior": 1,
        "browser.download.folderList": 2,
        "browser.download.dir": str(profile / "downloads"),
        "browser.download.alwaysOpenPanel": False,
    }
    (profile / "downloads").mkdir()
    (profile / "user.js").write_text("".join(f'user_pref("{k}", {json.dumps(v)});\n' for k, v in preferences.items()))
    command = [program, "--headless", "--marionette", "--no-remote", "--profile", profile, "--window-size=1440,900"]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
        try:
            announced = profile / "MarionetteActivePort"
            port = int(eventually(lambda: announced.exists() and announced.read_text()))
            with socket.create_connection(("127.0.0.1", port), timeout=120) as link, link.makefile("rwb") as stream:
                yield Firefox(stream, profile / "downloads")
        finally:
            process.terminate()


class Firefox:
    def __init__(self, stream, downloads):
        self._stream, self._downloads = stream, downloads
        self._receive()
        self.send("NewSession", timeouts={"implicit": 30_000, "script": 60_000})

    def _receive(self):
        length = b"".join(iter(lambda: self._stream.read(1).strip(b":"), b""))
        return json.loads(self._stream.read(int(length)))

    def send(self, command, **parameters):
        message = json.dumps([0, 1, f"WebDriver:{command}", parameters]).encode()
        self._stream.write(b"%d:%s" % (len(message), message))
        self._stream.flush()
        _, _, error, result = self._receive()
        assert not error, error["message"]
        return result.get("value") if isinstance(result, dict) else result

    def evaluate(self, expression):
        return self.send("ExecuteScript", script=f"return {expression}", args=[])

    def find(self, selector):
        return next(iter(self.send("FindElement", using="css selector", value=selector).values()))

    def read(self, selector, name="innerText"):
        return self.send("GetElementProperty", id=self.find(selector), name=name)

    def settle(self):
        self.evaluate(f"({SETTLED})()")
        return self

    def click(self, selector):
        self.send("ElementClick", id=self.find(selector))
        return self.settle()

    def type(self, selector, text):
        self.send("ElementSendKeys", id=self.find(selector), text=text)
        return self.settle()

    def upload(self, path):
        self.type("#rail input[type=file]", str(path))
        eventually(lambda: "data=upload-" in self.evaluate("location.search"))
        return self.settle()

    def download(self, name):
        """Export a file, and return its text."""
        self.click('[data-action="export"]').click(f'.offers a[href*="{name}"]')
        path = self._downloads / name
        return eventually(lambda: path.exists() and path.read_text(encoding="utf-8-sig"))

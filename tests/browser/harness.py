"""A real server and a real Chromium, for the browser tests and the screenshots."""

import os
import re
import shutil
import subprocess
import sys
from contextlib import contextmanager
from urllib.parse import parse_qs, urlencode, urlsplit

QUIET_FLAGS = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"]

# Nothing is loading or waiting to be drawn, for several frames in a row.
SETTLED = """() => new Promise(resolve => {
  let calm = 0;
  const busy = () => !document.querySelector('#view .card')
    || document.querySelector('[data-dash-is-loading], .card.waiting, [aria-busy=true]')
    || [...document.querySelectorAll('.chart')].some(c => c.offsetParent && !c.querySelector('.main-svg'))
    || window.store?.getState().isLoading;
  const tick = () => (calm = busy() ? 0 : calm + 1) > 3 ? resolve(true) : requestAnimationFrame(tick);
  tick();
})"""
_GO = "address => { history.pushState({}, '', address); dispatchEvent(new PopStateEvent('popstate')); }"
_IS_AT_REST = """() => Boolean(document.querySelector('#view .card'))
  && !document.querySelector('.transfer, [data-dash-is-loading], [aria-busy=true], .dash-dropdown-content')"""
PUT_AWAY = """() => {
  document.querySelector('dialog')?.close();
  document.activeElement.blur();
  document.getElementById('page').removeAttribute('data-drawer');
  document.querySelectorAll('details').forEach(each => (each.open = false));
}"""


class Address(str):
    """A server's address. A Dashboard that is given one comes in with its key, and one given plain text without."""

    key = None


@contextmanager
def running(folder, *arguments, port=0, **environment):
    """Yields the address of `slopewise serve`. Its log is server.log in `folder`."""
    command = [sys.executable, "-m", "slopewise", "serve", *map(str, arguments), "--port", str(port), "--no-browser"]
    settings = os.environ | {"SLOPEWISE_DATA_FOLDER": str(folder / "store")} | environment
    with (
        (folder / "server.log").open("a") as log,
        subprocess.Popen(command, stdout=subprocess.PIPE, stderr=log, text=True, env=settings) as server,
    ):
        try:
            started = re.search(r"http://\S+", server.stdout.readline())
            assert started, (folder / "server.log").read_text()
            address = Address(started.group().partition("?")[0])
            address.key = parse_qs(urlsplit(started.group()).query).get("key", [None])[0]
            yield address
        finally:
            server.terminate()


def launch(playwright, *flags, shell=False):
    """The system's Chromium if there is one, and otherwise Playwright's. With neither, this fails.

    `shell` prefers the headless shell: the same engine, without the toolbars that Chromium builds for each context.
    """
    commands = ["chromium-headless-shell"] * shell + ["chromium", "google-chrome"]
    found = os.environ.get("CHROMIUM") or next(filter(None, map(shutil.which, commands)), None)
    return playwright.chromium.launch(executable_path=found, args=[*QUIET_FLAGS, *flags])


class Dashboard:
    """The page as a user works it. Every action waits until the screen has settled."""

    def __init__(self, page, url):
        self.page, self.url = page, url
        self.errors, self.requests, self.confirmed = [], [], []
        self._handed_on = False
        page.on("dialog", lambda question: (self.confirmed.append(question.message), question.accept()))
        page.set_default_timeout(30_000)
        page.on("pageerror", lambda error: self.errors.append(str(error)))
        page.on("console", lambda message: message.type == "error" and self.errors.append(message.text))
        page.on("request", lambda request: self.requests.append(request.url))
        self._take_key()

    def _take_key(self):
        if key := getattr(self.url, "key", None):
            self.page.request.get(self.url, params={"key": key}, max_redirects=0)

    def open(self, raw="", **keys):
        address = f"{self.url}?{raw or urlencode(keys, doseq=True)}".removesuffix("?")
        if self._handed_on:
            self._handed_on = False
            self.page.evaluate(_GO, address)
        else:
            self.page.goto(address)
        return self.settle()

    def forget(self):
        """Leave the page with nothing of this test on it, for the next. False if it cannot be left so."""
        page = self.page
        if page.is_closed() or not page.url.startswith(self.url) or not page.evaluate(_IS_AT_REST):
            return False
        page.evaluate(PUT_AWAY)
        page.mouse.move(0, 0)
        page.unroute_all(behavior="ignoreErrors")
        page.context.clear_cookies()
        self._take_key()
        # No table, so no chart keeps its axes and no control its focus.
        page.evaluate(_GO, "?data=none")
        page.wait_for_function("() => document.getElementById('unopened') && !window.store?.getState().isLoading")
        page.evaluate("scrollTo(0, 0)")
        self.requests.clear()
        self.confirmed.clear()
        self._handed_on = True
        return True

    def settle(self):
        self.page.wait_for_function(SETTLED, timeout=60_000)
        return self

    @property
    def address(self):
        return {key: v[0] if len(v) == 1 else v for key, v in parse_qs(urlsplit(self.page.url).query).items()}

    @property
    def formula(self):
        return self.page.input_value("#formula")

    def text(self, selector="#view"):
        return self.page.inner_text(selector)

    def table(self, selector="#coefficients"):
        return [row.split("\t") for row in self.page.locator(f"{selector} tbody tr").all_inner_texts()]

    def spot(self, key, x, y):
        """Where on the screen a chart draws these values."""
        return self.page.eval_on_selector(
            f'[data-chart="{key}"] .js-plotly-plot',
            """(plot, [x, y]) => {
              const {xaxis, yaxis} = plot._fullLayout, box = plot.getBoundingClientRect();
              return [box.x + xaxis._offset + xaxis.l2p(x), box.y + yaxis._offset + yaxis.l2p(y)];
            }""",
            [x, y],
        )

    def figure(self, key):
        return self.page.eval_on_selector(
            f'[data-chart="{key}"] .js-plotly-plot', "plot => ({data: plot.data, layout: plot.layout})"
        )

    def field(self, label):
        return self.page.get_by_role("group", name=label, exact=True)

    def type_formula(self, formula):
        self.page.fill("#formula", formula)
        self.page.press("#formula", "Enter")
        return self.settle()

    def enter(self, label, text):
        """Type into a text box, or into the box beside a slider."""
        box = self.field(label).locator("input:visible").last
        box.fill(str(text))
        box.press("Enter")
        return self.settle()

    def choose(self, label, option):
        """Click a segment or a tick box."""
        self.field(label).locator("label", has=self.page.get_by_text(option, exact=True)).click()
        return self.settle()

    def pick(self, label, *options):
        """Click options in a dropdown."""
        self.field(label).locator("button.dash-dropdown").click()
        for option in options:
            search = self.field(label).locator("input[type=search]")
            if search.count():
                search.fill(option)
            self.field(label).locator(".dash-dropdown-content").get_by_text(option, exact=True).click()
            self.settle()
        self.page.keyboard.press("Escape")
        return self.settle()

    def follow(self, name, within="body"):
        self.page.locator(within).get_by_role("link", name=name, exact=True).first.click()
        return self.settle()

    def press(self, name, within="body"):
        self.page.locator(within).get_by_role("button", name=name, exact=True).first.click()
        return self.settle()

    def go(self, **keys):
        """Change the address as Back or Forward would, which is much quicker than loading the page."""
        self.page.evaluate(_GO, f"?{urlencode(keys, doseq=True)}")
        return self.settle()

    def back(self):
        self.page.go_back()
        return self.settle()

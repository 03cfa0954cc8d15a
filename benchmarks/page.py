"""Click to painted in Chromium."""

import shutil
import time
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import combinations, islice
from pathlib import Path
from statistics import median
from urllib.parse import urlencode

import numpy as np
import pandas as pd
from playwright.sync_api import Page, sync_playwright

from benchmarks.servers import AddedMemory, serving
from benchmarks.tables import fresh_formulas, saved, standard, standard_file, wide
from slopewise.figures.raster import MAX_POINTS
from slopewise.views import VIEWS
from tests.browser.harness import launch


@contextmanager
def tab(*flags: str) -> Iterator[tuple[Page, list[int]]]:
    """A page, and the sizes of what it has received."""
    with sync_playwright() as playwright:
        page = launch(playwright, *flags).new_page(viewport={"width": 1440, "height": 1100})
        page.add_init_script(path=Path(__file__).with_name("probe.js"))
        network, sizes = page.context.new_cdp_session(page), []
        network.send("Network.enable", {"maxTotalBufferSize": 0, "maxResourceBufferSize": 0})
        network.on("Network.loadingFinished", lambda event: sizes.append(event["encodedDataLength"]))
        yield page, sizes


def open_at(page: Page, url: str) -> None:
    page.goto(url, timeout=0, wait_until="commit")
    page.evaluate("firstPaint")


def rest(page: Page) -> None:
    page.evaluate("calm()")
    page.wait_for_timeout(150)


def visit(page: Page, **keys: str) -> list[float]:
    times = page.evaluate("address => visit(address)", "?" + urlencode(keys))
    rest(page)
    assert not page.locator(".notice.error").count(), page.inner_text(".notice.error")
    return times


def typical(times: list[float]) -> float:
    """Clicks alternate between two models. This is the mean of the median time to each."""
    return (median(times[::2]) + median(times[1::2])) / 2


def toggles(who: str, path: Path, count: int, *flags: str) -> tuple[float, float]:
    """The typical milliseconds, and the most kB received for one click."""
    times, received = [], []
    with serving(who, path) as server, tab(*flags) as (page, sizes):
        open_at(page, server.url)
        for turn, formulas in enumerate(islice(fresh_formulas(), count)):
            if who == "Slopewise":
                visit(page, formula=formulas[turn % 2], x="x1")
            rest(page)
            sizes.clear()
            times.append(page.evaluate("toggle()"))
            rest(page)
            received.append(sum(sizes) / 1e3)
    return typical(times), max(received)


def clicks() -> Iterator[str]:
    peers = ["plain Dash", *["Shiny"] * bool(shutil.which("Rscript"))]
    for rows, count in ((150, 20), (500, 20), (1900, 12), (50_000, 6), (1_000_000, 2)):
        path = standard_file(rows, "csv")
        ours, size = toggles("Slopewise", path, 20)
        theirs = {who: toggles(who, path, count)[0] for who in peers}
        listed = ", ".join(f"{who} {ms:,.0f} ms" for who, ms in theirs.items())
        yield f"{rows:,} rows: {ours:.0f} ms and {size:.0f} kB; {listed}; {min(theirs.values()) / ours:.1f}x faster"


def sweep() -> Iterator[str]:
    """The sizes take turns in one page, so that a busy spell on the machine slows them all alike."""
    counts = sorted({100, MAX_POINTS, MAX_POINTS + 1, 150, 500, 1900, 5000, 50_000, 200_000, 1_000_000})
    times: dict[int, list[float]] = {rows: [] for rows in counts}
    with serving("Slopewise", *map(standard_file, counts)) as server, tab() as (page, _):
        open_at(page, server.url)
        for turn, formulas in enumerate(islice(fresh_formulas(), 12)):
            for rows in counts:
                visit(page, data=f"d{rows}", formula=formulas[turn % 2], x="x1")
                times[rows].append(page.evaluate("toggle()"))
                rest(page)
    ms = {rows: typical(each) for rows, each in times.items()}
    yield "; ".join(f"{rows:,} rows {ms[rows]:.0f} ms" for rows in counts)
    ratio, small, large = max((ms[small] / ms[large], small, large) for small, large in combinations(counts, 2))
    yield f"at worst, {small:,} rows take {ratio:.2f}x the time of {large:,}"


def launching() -> Iterator[str]:
    for who in ("Slopewise", "plain Dash"):
        seconds = []
        for _ in range(3):
            with tab() as (page, sizes), serving(who, standard_file(150, "csv")) as server:
                open_at(page, server.url)
                seconds.append(time.perf_counter() - server.launched)
                rest(page)
        yield f"{who}: {median(seconds):.2f} s from launch to the first plots, {sum(sizes) / 1e6:.2f} MB on the wire"


def views() -> Iterator[str]:
    """Every view opens on a model that is not cached, so each time includes the fit."""
    cases = {
        "diamonds": ([], fresh_formulas("carat", "depth", "table", "cut", "clarity", response="price")),
        "d1000000": ([standard_file(1_000_000)], fresh_formulas("x1", "x2", "x3", "g")),
    }
    for data, (files, formulas) in cases.items():
        # Spaces make the same model new to the cache.
        fresh = (formula.replace("~", "~" + " " * spaces) for formula, _ in formulas for spaces in range(4))
        with serving("Slopewise", *files) as server, tab() as (page, _):
            open_at(page, f"{server.url}?data={data}")
            base: tuple[float, ...] = ()
            for view in (view.key for view in VIEWS if view.tab):
                times = []
                for _ in range(3):
                    visit(page, data=data, view="lessons", formula=next(fresh))
                    times.append(visit(page, data=data, view=view, formula=next(fresh)))
                first, whole = np.median(times, axis=0)
                base = base or (first, whole)
                ratios = f"{first / base[0]:.1f}x and {whole / base[1]:.1f}x the Fit view"
                yield f"{data} {view}: first cards {first:.0f} ms, all {whole:.0f} ms; {ratios}"
            start = time.perf_counter()
            report = page.request.get(
                f"{server.url}download/report.html?{urlencode({'data': data, 'formula': next(fresh)})}"
            )
            ms = 1e3 * (time.perf_counter() - start)
            yield f"{data} report: {ms:.0f} ms ({ms / base[1]:.1f}x), {len(report.body()) / 1e6:.1f} MB"


def shapes() -> Iterator[str]:
    rng = np.random.default_rng(4)
    million = standard(1_000_000)
    cases = {
        "500 columns, 2 in the model, 100,000 rows": ("wide", lambda: wide(100_000, 500), "y ~ x1 + x2", {}),
        "500 columns, all in the model, 10,000 rows": ("wider", lambda: wide(10_000, 500), "y ~ .", {}),
        "300 levels, 100,000 rows": (
            "levels300", lambda: standard(100_000).assign(g=[f"L{n % 300}" for n in range(100_000)]), "y ~ x1 + g", {},
        ),
        "text categories, a million rows": (
            "text", lambda: million.assign(g="group " + million["g"]), "y ~ x1 + x2 + x3 + g", {},
        ),
        "a fifth of cells missing, a million rows": (
            "gaps", lambda: million.mask(rng.random(million.shape) < 0.2), "y ~ x1 + x2 + x3 + g", {},
        ),
        "13 facets": ("datasaurus", None, "y ~ x", {"view": "facets"}),
    }  # fmt: skip
    for wording, (data, make, formula, keys) in cases.items():
        files = [saved(f"{data}.parquet", make)] if make else []
        with serving("Slopewise", *files) as server, tab() as (page, _):
            open_at(page, f"{server.url}?data={data}")
            times = []
            for spaces in range(1, 4):
                visit(page, data=data, formula="y ~ 1", **keys)
                times.append(visit(page, data=data, formula=formula.replace("~", "~" + " " * spaces), **keys))
            first, whole = np.median(times, axis=0)
        yield f"{wording}: first cards {first:.0f} ms, all {whole:.0f} ms"
    ms, _ = toggles("Slopewise", standard_file(1_000_000), 10, "--disable-3d-apis")
    yield f"no WebGL, a million rows: {ms:.0f} ms a click"


def uploading() -> Iterator[str]:
    def make() -> pd.DataFrame:
        extra = np.random.default_rng(5).lognormal(3, 1, (2, 1_000_000)).round(5)
        return standard(1_000_000).assign(a=extra[0], b=extra[1])

    path = saved("upload.csv", make)
    reads, drops, memory = [], [], []
    for _ in range(3):
        start = time.perf_counter()
        pd.read_csv(path)
        reads.append(time.perf_counter() - start)
        with serving("Slopewise") as server, tab() as (page, _):
            open_at(page, server.url)
            rest(page)
            with AddedMemory(server.process) as added:
                page.locator("#rail input[type=file]").set_input_files(path)
                drops.append(page.evaluate("sinceChosen()") / 1e3)
                rest(page)
            memory.append(added.bytes)
    size, seconds = path.stat().st_size, median(drops)
    yield (
        f"{size / 1e6:.0f} MB, a million rows: {seconds:.2f} s to the first plot, {seconds / median(reads):.1f}x "
        f"pandas.read_csv ({median(reads):.2f} s); added memory {max(memory) / size:.1f}x the file"
    )

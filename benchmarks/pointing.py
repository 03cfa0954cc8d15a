"""Naming a row and zooming among a million, beside a click in the same run."""

from collections.abc import Iterator
from itertools import islice
from statistics import median

from benchmarks.page import open_at, rest, tab, visit
from benchmarks.servers import serving
from benchmarks.tables import fresh_formulas, standard_file


def pointing() -> Iterator[str]:
    names, zooms, clicks = [], [], []
    with serving("Slopewise", standard_file(1_000_000)) as server, tab() as (page, _):
        open_at(page, server.url)
        chart = page.locator('[data-chart="model"]')
        for formulas in islice(fresh_formulas(), 7):
            visit(page, formula=formulas[0], x="x1")
            clicks.append(page.evaluate("toggle()"))
            rest(page)
            box = chart.locator(".nsewdrag").bounding_box()
            assert box
            x, y = box["x"] + box["width"] / 2, box["y"] + box["height"] / 2
            page.evaluate("timeNaming()")
            page.mouse.move(x, y)
            names.append(page.evaluate("timed"))
            chart.get_by_role("button", name="Zoom", exact=True).click()
            page.mouse.move(x - 80, y - 40)
            page.mouse.down()
            page.mouse.move(x + 80, y + 40)
            page.evaluate("timeZoom()")
            page.mouse.up()
            zooms.append(page.evaluate("timed"))
            out = chart.get_by_role("button", name="Zoom out")
            out.click()
            out.wait_for(state="hidden")
    name, zoom, click = map(median, (names, zooms, clicks))
    yield f"A million rows: a row is named in {name:.0f} ms; a zoom takes {zoom:.0f} ms, {zoom / click:.2f}x a click"

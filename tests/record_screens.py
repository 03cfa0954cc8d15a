"""Record every number and sentence of every view and export, to show that a rearrangement changes none of them.

python -m tests.record_screens before    # on the old commit
python -m tests.record_screens after
diff -r before after

A number after the folder, such as 5, records only every fifth analysis.
"""

import re
import sys
import zipfile
from dataclasses import replace
from io import BytesIO
from pathlib import Path

import numpy as np
import orjson

import slopewise as sw
from slopewise.export.downloads import DOWNLOADS
from slopewise.figures.theme import Look
from slopewise.state import State
from slopewise.tables.bundled import catalogue
from slopewise.views.kit.blocks import Chart, Control, flatten
from slopewise.views.kit.markup import block_html, heading_html
from slopewise.views.shell.screen import open_screen
from tests.views.test_every_screen import MODELS, SCREENS, WORKSPACE

CARS = [
    "mpg ~ wt * hp",
    "log(mpg) ~ log(wt) + factor(cyl)",
    "mpg ~ poly(wt, 3) + scale(hp)",
    "mpg ~ 0 + cut(wt, 3) + center(hp)",
    "sqrt(mpg) ~ wt + I(wt > 3) + I(2 * wt)",
    "log(mpg, base = 10) ~ factor(am) / poly(hp, 2, raw = TRUE)",
]
SETTINGS = [
    {},
    {"se": "HC3", "exclude": "17", "pin": ["mpg ~ wt", "log(mpg) ~ hp"]},
    {"weights": "qsec", "where": "hp < 300", "searched": 1},
    {"weights": "disp", "se": "HC3", "step": "compute(power = hp / wt)"},
]
ANALYSES = [
    *({"data": name} for name in catalogue()),
    *MODELS,
    *({"data": "mtcars", "formula": formula} | settings for formula in CARS for settings in SETTINGS),
]


def _rounded(text):
    """To 8 digits, since another order of sums may move the last few."""
    return re.sub(r"\d+\.\d{9,}(e[-+]?\d+)?", lambda number: f"{float(number[0]):.8g}", text)


def _lines(blocks):
    for block in flatten(blocks):
        if isinstance(block, Chart):
            figure = orjson.dumps(block.figure, default=np.ndarray.tolist, option=orjson.OPT_SERIALIZE_NUMPY)
            yield f"{block.key} {block.alt} {figure.decode()}"
        elif isinstance(block, Control):
            yield repr(replace(block, default=None))
        else:
            yield str(block_html(block, Look())).replace("<tr", "\n<tr")


def _record(analysis):
    for keys in SCREENS:
        if keys.get("view") == "lessons":
            continue
        screen = open_screen(WORKSPACE, State.of(analysis | keys))
        yield f"## {keys}"
        yield from _lines([*screen.notices, *screen.headline, *screen.rail * (keys.get("view") == "fit")])
        for card in map(screen.context.built, screen.cards):
            yield from [heading_html(card), *_lines([*card.tools, *card.blocks])]
    context = open_screen(WORKSPACE, State.of(analysis)).context
    yield from (str(context.fit), context.fit._repr_html_(), str(sw.check(context.fit)), *sw.explain(context.fit))
    for download in DOWNLOADS:
        if download.name.endswith(".zip"):
            with zipfile.ZipFile(BytesIO(download.build(context))) as archive:
                yield from (archive.read(name).decode() for name in archive.namelist() if not name.endswith(".csv"))
        elif download.name in ("menu.html", "coefficients.csv"):
            yield download.build(context).decode()


if __name__ == "__main__":
    folder = Path(sys.argv[1])
    folder.mkdir(parents=True, exist_ok=True)
    for number, analysis in list(enumerate(ANALYSES))[:: int(sys.argv[2]) if sys.argv[2:] else 1]:
        lines = [str(analysis), *map(str, _record(analysis))]
        (folder / f"{number:02}.txt").write_text(_rounded("\n".join(lines)), encoding="utf-8")

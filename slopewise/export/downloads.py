"""The files that the page can hand over. `context.download_href(name)` links to one."""

from collections.abc import Callable
from dataclasses import dataclass

from slopewise.export.sheets import csv_bytes
from slopewise.views.context import Context
from slopewise.views.predict_file import predictions


@dataclass(frozen=True)
class Download:
    name: str
    build: Callable[[Context], bytes]


DOWNLOADS = (
    Download("predictions.csv", lambda context: csv_bytes(predictions(context))),
    Download("coefficients.csv", lambda context: csv_bytes(context.fit.tidy())),
)

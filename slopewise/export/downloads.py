"""The files that the page can hand over. `context.download_href(name)` links to one."""

from collections.abc import Callable
from dataclasses import dataclass

from slopewise.export.files import script_zip
from slopewise.export.menu import menu_html
from slopewise.export.pictures import slide_json
from slopewise.export.report import report_html
from slopewise.export.sheets import csv_bytes, workbook_bytes
from slopewise.export.tables import coefficients_table, rows_table
from slopewise.views.kit.context import Context
from slopewise.views.predict.file import predictions


@dataclass(frozen=True)
class Download:
    name: str
    build: Callable[[Context], bytes]


DOWNLOADS = (
    Download("predictions.csv", lambda context: csv_bytes(predictions(context), signed_text=True)),
    Download("coefficients.csv", lambda context: csv_bytes(coefficients_table(context))),
    Download("coefficients.xlsx", lambda context: workbook_bytes(coefficients_table(context), "Coefficients")),
    Download("rows.csv", lambda context: csv_bytes(rows_table(context.fit))),
    Download("rows.xlsx", lambda context: workbook_bytes(rows_table(context.fit), "Rows")),
    Download("groups.csv", lambda context: csv_bytes(context.fit.group_effects())),
    Download("variances.csv", lambda context: csv_bytes(context.fit.variances())),
    Download("report.html", report_html),
    Download("analysis-python.zip", lambda context: script_zip(context, "analysis.py")),
    Download("analysis-r.zip", lambda context: script_zip(context, "analysis.R")),
    Download("analysis-python-all-rows.zip", lambda context: script_zip(context, "analysis.py", all_rows=True)),
    Download("analysis-r-all-rows.zip", lambda context: script_zip(context, "analysis.R", all_rows=True)),
    Download("menu.html", menu_html),
    Download("slide.json", slide_json),
)

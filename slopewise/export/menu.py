"""The Export dialog. It is fetched when asked for, so that it costs a redraw nothing."""

from slopewise.counting import counted
from slopewise.errors import SlopewiseError
from slopewise.export.sheets import require_sheet_room
from slopewise.export.tables import latex_table, markdown_table
from slopewise.figures.theme import Look
from slopewise.views.blocks import Block, Button, Buttons, Group, Text
from slopewise.views.context import Context
from slopewise.views.inline import strong
from slopewise.views.markup import block_html

_SLOW_IN_EXCEL = 2_000_000


def menu_html(context: Context) -> bytes:
    def file(label: str, name: str, primary: bool = False) -> Button:
        return Button(label, context.download_href(name), primary, download=True)

    def offer(title: str, about: str, *buttons: Button) -> Group:
        return Group("offer", [Text(strong(title)), Text(about, "quiet"), Buttons(buttons)])

    n_rows, n_columns = context.fit.nobs, len(context.table.names) + 8
    rows = f"The {counted(n_rows, 'row')} used, with fitted values and diagnostics."
    sheets = [file("CSV", "rows.csv")]
    try:
        require_sheet_room(n_rows, n_columns)
        sheets.append(file("Excel", "rows.xlsx"))
        rows += " At this size, CSV is much quicker." * (n_rows * n_columns > _SLOW_IN_EXCEL)
    except SlopewiseError as refusal:
        rows += f" {refusal.message}"
    offers: list[Block] = [
        offer("Report", "One file that opens offline and prints well.", file("HTML", "report.html", primary=True)),
        offer(
            "Script",
            "Repeats the analysis without Slopewise. A zip, with the columns that it needs.",
            file("Python", "analysis-python.zip"),
            file("R", "analysis-r.zip"),
        ),
        offer(
            "Coefficients", "In full precision.", file("CSV", "coefficients.csv"), file("Excel", "coefficients.xlsx")
        ),
        offer(
            "Coefficient table",
            "As shown, to paste into a paper.",
            Button("Copy Markdown", action="copy", value=markdown_table(context)),
            Button("Copy LaTeX", action="copy", value=latex_table(context)),
        ),
        offer("Rows", rows, *sheets),
        Text("To save a plot as SVG or PNG, point at it or reach it with Tab, and choose Save.", "quiet"),
    ]
    return block_html(Group("offers", offers), Look()).encode(errors="replace")

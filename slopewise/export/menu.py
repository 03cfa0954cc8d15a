"""The Export dialog. It is fetched when asked for, so that it costs a redraw nothing."""

from slopewise.counting import counted, listed
from slopewise.errors import SlopewiseError
from slopewise.export.sheets import require_sheet_room
from slopewise.export.tables import latex_table, markdown_table
from slopewise.figures.theme import Look
from slopewise.views.kit.blocks import Block, Button, Buttons, Disclosure, Group, Text
from slopewise.views.kit.context import Context
from slopewise.views.kit.inline import strong
from slopewise.views.kit.markup import block_html

_SLOW_IN_EXCEL = 2_000_000


def menu_html(context: Context) -> bytes:
    crosses = " The model’s plot shows the excluded rows as crosses." * bool(context.model.exclude)
    offers: list[Block] = [
        _report_offer(context),
        *_script_offers(context),
        _offer(
            "Coefficients",
            "In full precision.",
            _file(context, "CSV", "coefficients.csv"),
            _file(context, "Excel", "coefficients.xlsx"),
        ),
        _offer(
            "Coefficient table",
            "As shown, to paste into a paper.",
            Button("Copy Markdown", action="copy", value=markdown_table(context)),
            Button("Copy LaTeX", action="copy", value=latex_table(context)),
        ),
        *_groups_offer(context),
        _rows_offer(context),
        Text(f"To save a plot as SVG or PNG, point at it or reach it with Tab, and choose Save.{crosses}", "quiet"),
    ]
    return block_html(Group("offers", offers), Look()).encode(errors="replace")


def _file(context: Context, label: str, name: str, primary: bool = False) -> Button:
    return Button(label, context.download_href(name), primary, download=True)


def _offer(title: str, about: str, *buttons: Button) -> Group:
    return Group("offer", [Text(strong(title)), Text(about, "quiet"), Buttons(buttons)])


def _report_offer(context: Context) -> Group:
    about = "One file that opens offline and prints well. Its plots hold the rows’ names and values."
    if excluded := len(set(context.model.exclude)):
        about += f" It also names and draws the {counted(excluded, 'excluded row')}."
    if context.dataset.reading.notes:
        about += " Its notes on reading the file may quote any row."
    return _offer("Report", about, _file(context, "HTML", "report.html", primary=True))


def _script_offers(context: Context) -> list[Block]:
    """The full script is offered only where it has more to do than the plain one."""

    def languages(ending: str) -> list[Button]:
        return [_file(context, name, f"analysis-{name.lower()}{ending}.zip") for name in ("Python", "R")]

    model, account = context.model, context.fit.frame.account
    parts = {"the steps": context.dataset.steps, "the filter": model.where.strip(), "the exclusions": model.exclude}
    preparation = [name for name, present in parts.items() if present]
    kept = counted(account.loaded - account.filtered - account.excluded, "row")
    about = f"Runs without Slopewise. A zip, with the model’s columns for the {kept}"
    if not preparation:
        return [_offer("Script", f"{about}.", *languages(""))]
    loaded = context.dataset.row_counts[0]
    fewer = account.filtered or account.excluded or account.loaded < loaded
    full = f"Its table has all {counted(loaded, 'row')} as loaded{', even those left out or summarised' * bool(fewer)}."
    return [
        _offer("Script", f"{about} after {listed(preparation)}.", *languages("")),
        Disclosure(f"Repeat {listed(preparation)} too", [_offer("Full script", full, *languages("-all-rows"))]),
    ]


def _groups_offer(context: Context) -> list[Group]:
    files = _file(context, "Effects", "groups.csv"), _file(context, "Variances", "variances.csv")
    about = "Each group’s effects with their intervals, and the variances, as CSV."
    return [_offer("Groups", about, *files)] if context.fit.formula.random else []


def _rows_offer(context: Context) -> Group:
    n_rows, n_columns = context.fit.nobs, len(context.table.names) + 8
    rows = f"The {counted(n_rows, 'row')} used: all columns, fitted values and diagnostics."
    sheets = [_file(context, "CSV", "rows.csv")]
    try:
        require_sheet_room(n_rows, n_columns)
        sheets.append(_file(context, "Excel", "rows.xlsx"))
        rows += " At this size, CSV is much quicker." * (n_rows * n_columns > _SLOW_IN_EXCEL)
    except SlopewiseError as refusal:
        rows += f" {refusal.message}"
    return _offer("Rows", rows, *sheets)

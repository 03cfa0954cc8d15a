"""A fit as a notebook shows it. The notebook's own stylesheet does the rest, in its light or dark theme."""

from collections.abc import Iterable, Sequence
from html import escape

from slopewise.stats.model.protocol import Fit
from slopewise.stats.model.summary import closing_lines, number_or_na, opening_lines, p_value_text


def fit_html(fit: Fit) -> str:
    columns = fit.coefficient_columns()
    own_df = ["df"] * ("df" in columns)
    header = ["Term", "Estimate", "Std. error" + fit.model.covariance.tag, "95% interval", *own_df, "t", "p"]
    rows = []
    for term, estimate, error, t, p, low, high, *df in zip(*columns.values(), strict=True):
        interval = f"{number_or_na(low, 4)} to {number_or_na(high, 4)}"
        test = [*(number_or_na(value, 3) for value in (*df, t)), p_value_text(p)]
        cells = [term, number_or_na(estimate, 6), number_or_na(error, 4), interval, *test]
        rows.append(list(map(escape, cells)))
    above, below = ("<br>".join(map(escape, filter(None, lines))) for lines in (opening_lines(fit), closing_lines(fit)))
    return notebook_html(f"<p>{above}</p>{table_html(header, rows)}<p>{below}</p>")


def table_html(header: Sequence[str], rows: Iterable[Sequence[str]], text_columns: int = 1) -> str:
    """The cells are HTML already."""

    def line(cells: Sequence[str], tag: str) -> str:
        sides = ("left" if place < text_columns else "right" for place in range(len(cells)))
        styles = (f"text-align:{side};vertical-align:baseline;padding:.3em .6em" for side in sides)
        return "".join(f'<{tag} style="{style}">{cell}</{tag}>' for cell, style in zip(cells, styles, strict=True))

    body = "".join(f"<tr>{line(row, 'td')}</tr>" for row in rows)
    return f'<table style="margin-left:0"><thead><tr>{line(header, "th")}</tr></thead><tbody>{body}</tbody></table>'


def notebook_html(content: str) -> str:
    # Without these classes, Jupyter typesets whatever stands between two dollar signs.
    return f'<div class="tex2jax_ignore mathjax_ignore" style="max-width:62em">{content}</div>'

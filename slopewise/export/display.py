"""Findings for a terminal and for a notebook."""

import textwrap
from collections.abc import Iterable
from html import escape

from slopewise.checks import CHECKS, Finding
from slopewise.stats.model.notebook_table import notebook_html, table_html

_LABELS = {check.name: check.label for check in CHECKS}
_COLOURS = {"concern": "#b45309", "handled": "#3347cc", "clear": "#0a7551", "unknown": "#566076"}


class Findings(list[Finding]):
    """A list that prints as sentences, and shows as a table in a notebook."""

    def __str__(self) -> str:
        lines = [
            " ".join([finding.title, finding.message, *(f"[{fix.label}: {fix.effect}]" for fix in finding.fixes)])
            for finding in self
            if finding.status == "concern"
        ]
        unknown = [
            _LABELS[finding.check].lower() for finding in self if finding.status == "unknown" and not finding.is_hint
        ]
        handled = [f"Handled: {each.title} {each.message}" for each in self if each.status == "handled"]
        hints = [f"Hint: {each.title} {each.message}" for each in self if each.is_hint]
        unchecked = [f"Could not be checked: {', '.join(unknown)}."] * bool(unknown)
        return bullets((lines or ["No check found a concern."]) + handled + hints + unchecked)

    def _repr_html_(self) -> str:
        return notebook_html(table_html(["Check", "Status", "Finding"], map(_row, self), text_columns=3))


def _row(finding: Finding) -> list[str]:
    badge = f"background:{_COLOURS[finding.status]};color:#fff;padding:.1em .6em;border-radius:1em"
    title = f"<b>{escape(finding.title)}</b> " if finding.status in ("concern", "handled") or finding.is_hint else ""
    fixes = "".join(f"<br><b>Fix:</b> {escape(fix.label)} ({escape(fix.effect)})" for fix in finding.fixes)
    return [
        escape(_LABELS[finding.check]),
        f'<span style="{badge}">{"symptom" if finding.folded_under else finding.status}</span>',
        title + escape(finding.message) + fixes,
    ]


def bullets(paragraphs: Iterable[str]) -> str:
    return "\n".join(textwrap.fill(text, 100, initial_indent="- ", subsequent_indent="  ") for text in paragraphs)

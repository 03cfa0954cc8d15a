"""Findings as blocks: the Fit view's panel, and the pieces that the Check view shares with it."""

from collections.abc import Sequence

from slopewise.checks import CHECKS, Finding, check, grouping
from slopewise.checks.core.fixes import MOST_EXCLUDED
from slopewise.checks.core.series import ROW_ORDER
from slopewise.counting import counted, listed
from slopewise.views.kit.blocks import (
    Block,
    Button,
    Buttons,
    Card,
    Disclosure,
    Dropdown,
    Group,
    Later,
    Text,
    card_with_id,
)
from slopewise.views.kit.context import Context
from slopewise.views.kit.inline import join, link, strong

MOST_SHOWN = 3
_LONGEST_ONE_LINE_FIX = 68
LABELS = {each.name: each.label for each in CHECKS}


def order_picker(context: Context) -> Dropdown:
    options = {"auto": "A date or year, if any", ROW_ORDER: "The rows' own order"}
    return context.dropdown(
        "order", "Order", options | {name: name for name in context.table.of_kind("date", "number")}
    )


def named_order(context: Context) -> str | None:
    order = order_picker(context).value if context.state.get("order") else "auto"
    return None if order == "auto" else order


def findings_of(context: Context) -> list[Finding]:
    return check(context.fit, named_order(context))


def causes(findings: Sequence[Finding]) -> list[Finding]:
    """The concerns that are not symptoms of another."""
    return [finding for finding in findings if finding.status == "concern" and not finding.folded_under]


def is_noted(finding: Finding) -> bool:
    """No concern, but more than a line in a list."""
    return finding.status == "handled" or finding.is_hint


def is_about_groups(finding: Finding) -> bool:
    return finding.check == grouping.CHECK.name


def fix_blocks(context: Context, finding: Finding, most: int | None = None, primary: bool = False) -> list[Block]:
    """Each fix as a button, with its before and after beside it."""
    return [
        Group(
            "fix wordy" if len(fix.label + fix.effect) > _LONGEST_ONE_LINE_FIX else "fix",
            [
                Buttons([Button(fix.label, context.href_to_model(fix.changes), primary and not place)]),
                Text(fix.effect.replace(" → ", "\xa0→\xa0"), "quiet"),
            ],
        )
        for place, fix in enumerate(finding.fixes[:most])
    ]


def finding_text(context: Context, finding: Finding, titled: bool = True) -> Text:
    """The finding, with a link that marks its rows or opens its plot."""
    parts = [strong(finding.title), finding.message] if titled else [finding.message]
    if 0 < len(finding.positions) <= MOST_EXCLUDED:
        label = "Mark it" if len(finding.positions) == 1 else "Mark them"
        parts.append(link(label, context.href(mark=context.row_ids(finding.positions))))
    elif is_about_groups(finding) and context.state.view != "check":
        parts.append(link("Show me", context.href(view="check") + "#checks"))
    elif finding.column in context.fit.formula.predictors and context.state.view != "check":
        parts.append(link("Show me", context.href(view="check", predictor=finding.column) + "#by-predictor"))
    return Text(join(*parts, between=" "))


@card_with_id("findings")
def findings_card(context: Context) -> Card:
    findings = findings_of(context)
    found = causes(findings)
    blocks: list[Block] = []
    for place, finding in enumerate(found[:MOST_SHOWN]):
        # The panel has room for two in full, so of three the lesser ones open on a click.
        folded = place > 0 and len(found) > 2
        parts = [
            finding_text(context, finding, not folded),
            *fix_blocks(context, finding, 2 if len(found) == 1 else 1, not place),
        ]
        blocks.append(Group("finding", [Disclosure(finding.title, parts)] if folded else parts))
    if not found:
        hints = [Group("finding unknown", [finding_text(context, each)]) for each in findings if each.is_hint]
        blocks = [*hints, *_no_concern_blocks(findings)]
    if handled := [LABELS[finding.check].lower() for finding in findings if finding.status == "handled"]:
        blocks.append(Text(f"The model allows for: {listed(handled)}.", "quiet"))
    more = len(found) - MOST_SHOWN
    to_checks = link(f"{more} more, and every check" if more > 0 else "See every check", context.href(view="check"))
    title = f"{counted(len(found), 'thing')} to look at" if found else "No concern found"
    return Card(title, [Group("findings", blocks)], width=4, tools=[Text(to_checks, "hint")], id="findings")


def _no_concern_blocks(findings: Sequence[Finding]) -> list[Block]:
    unknown = [LABELS[each.check].lower() for each in findings if each.status == "unknown" and not each.is_hint]
    other = "other " * any(map(is_noted, findings))
    made = counted(sum(finding.status == "clear" for finding in findings), f"{other}check")
    blocks: list[Block] = [
        Text(f"Of the {made} that could be made, none found a fault both beyond chance and large enough to matter."),
        Text("That does not prove the model right: no check can see a missing cause, or a biased sample.", "quiet"),
    ]
    return [*blocks, Text(f"Not checked: {listed(unknown)}.", "quiet")] if unknown else blocks


FINDINGS = Later(findings_card, "Checking the model", 4)

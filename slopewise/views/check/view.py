"""The Check view: what exactly is wrong with the model, and which rows are to blame?"""

from slopewise.checks import Finding
from slopewise.views.check.groups import by_group
from slopewise.views.check.plots import effects_card, overall_card, predictor_card, unused_card
from slopewise.views.check.tables import anova_card, formal_tests_card, inflation_card, influence_card
from slopewise.views.kit.blocks import Block, Card, Group, Later, Listing, Text, View, card_with_id
from slopewise.views.kit.context import Context
from slopewise.views.kit.findings import LABELS, causes, finding_text, findings_of, fix_blocks, is_noted, order_picker
from slopewise.views.kit.inline import element, join, strong
from slopewise.views.kit.marked import exclusion_card, with_all_rows

_STATUSES = {"concern": "Concern", "handled": "Handled", "unknown": "Unknown", "clear": "Clear"}


def cards(context: Context) -> list[Card | Later]:
    checks = Later(checks_card, "Every check", 7)
    if context.fit.exact:
        return [checks, overall_card(context), Later(inflation_card, "Collinearity", 12)]
    all_rows_fit = with_all_rows(context)
    return [
        checks,
        overall_card(context),
        *([Later(effects_card, "The groups' effects")] if context.fit.formula.random else []),
        *([Later(predictor_card, "One predictor at a time")] if context.fit.formula.terms else []),
        Later(unused_card, "Columns that are not in the model"),
        Later(influence_card, "The most influential rows"),
        *([exclusion_card(context, all_rows_fit)] if all_rows_fit else []),
        *(
            [Later(anova_card, "Type II ANOVA", 6), Later(inflation_card, "Collinearity", 6)]
            if context.fit.formula.terms
            else []
        ),
        Later(formal_tests_card, "Formal tests"),
    ]


@card_with_id("checks")
def checks_card(context: Context) -> Card:
    findings = findings_of(context)
    blocks: list[Block] = []
    for place, cause in enumerate(causes(findings)):
        symptoms = [_concern(context, finding) for finding in findings if finding.folded_under == cause.check]
        blocks.append(Group("finding", [*_concern(context, cause, not place).blocks, *symptoms]))
    blocks += [Group(f"finding {each.status}", _concern(context, each).blocks) for each in findings if is_noted(each)]
    without_concern = [finding for finding in findings if finding.status != "concern" and not is_noted(finding)]
    rows = [[strong(LABELS[finding.check]), _badge(finding), finding.message] for finding in without_concern]
    blocks.append(Listing([], rows, id="quiet-checks"))
    blocks += [block for finding in without_concern for block in fix_blocks(context, finding)]
    return Card("Every check", blocks, "Root causes first", 7, [Group("toolbar", [order_picker(context)])], id="checks")


def _concern(context: Context, finding: Finding, first: bool = False) -> Group:
    heading = Text(join(_badge(finding), LABELS[finding.check], between=" "), "check-name")
    fixes = fix_blocks(context, finding, primary=first)
    return Group("symptom", [heading, finding_text(context, finding), *fixes, *by_group(context, finding)])


def _badge(finding: Finding) -> str:
    label = "Symptom" if finding.folded_under else "Hint" if finding.is_hint else _STATUSES[finding.status]
    return element("span", label, class_=f"status {finding.status}")


VIEW = View(
    "check",
    "Check",
    "What exactly is wrong with it, and which rows are to blame?",
    cards,
    (
        checks_card,
        effects_card,
        predictor_card,
        unused_card,
        influence_card,
        anova_card,
        inflation_card,
        formal_tests_card,
    ),
)

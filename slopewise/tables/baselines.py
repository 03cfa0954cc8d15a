"""A baseline that the formula names has to be among the rows, or each coefficient would be against another level."""

from collections.abc import Sequence

from slopewise.errors import did_you_mean, nearest
from slopewise.formula.functions import bind
from slopewise.formula.parser import respelt
from slopewise.formula.rewrites import SpellingError
from slopewise.formula.tree import Call, Literal, Node, unwrap
from slopewise.tables.values import Category

_MOST_BUTTONS = 3


class BaselineError(SpellingError):
    """Each of its rewrites takes a level that is there."""


def require_baseline(variable: Node, category: Category) -> None:
    """`category` is the variable on the rows used, with its unused levels still listed."""
    call = _baseline_call(variable)
    if call and not category.counts[0]:
        raise missing_baseline(call, category.levels[0], category)


def missing_baseline(call: Call, baseline: str, category: Category) -> BaselineError:
    present = category.without_unused().levels
    may_be_typo = baseline not in category.levels and not baseline[:1].isdigit()
    meant = nearest(baseline, present[:1000]) if may_be_typo else None
    offered = [meant] if meant else present[:_MOST_BUTTONS]
    advice = did_you_mean(baseline, offered) if meant else " Choose another baseline, or use more rows."
    return BaselineError(
        f'{bind(call)["x"]} has no level "{baseline}" in the rows used, so nothing can be compared with it.{advice}',
        call.span,
        baseline_rewrites(call, offered, category.levels),
    )


def baseline_rewrites(call: Call, baselines: Sequence[str], levels: Sequence[str]) -> dict[str, str]:
    return {f"Use {level} as the baseline": respelt(call, _with_baseline(call, level, levels)) for level in baselines}


def _baseline_call(variable: Node) -> Call | None:
    """The call that chooses the variable's first level, if one does."""
    node = unwrap(variable)
    if not (isinstance(node, Call) and node.function in ("relevel", "factor")):
        return None
    arguments = bind(node)
    return node if "ref" in arguments or "levels" in arguments else _baseline_call(arguments["x"])


def _with_baseline(call: Call, baseline: str, levels: Sequence[str]) -> Call:
    arguments = bind(call)
    if call.function == "factor" and "labels" not in arguments:
        ordered = tuple(map(Literal, dict.fromkeys((baseline, *levels))))
        return Call("factor", (arguments["x"], Call("c", ordered, (None,) * len(ordered))), (None, "levels"))
    return Call("relevel", (call if call.function == "factor" else arguments["x"], Literal(baseline)), (None, "ref"))

"""The terms that differ from group to group, in lme4's syntax: `(1 | g)`, `(x | g)`, `(x || g)`, `(1 | a/b)`."""

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import reduce

from slopewise.errors import SlopewiseError, Span
from slopewise.formula.arithmetic import IsText
from slopewise.formula.functions import makes_levels
from slopewise.formula.parser import summands
from slopewise.formula.rewrites import as_typed, misspelt
from slopewise.formula.tree import Call, Dot, Literal, Name, Node, Operation, walk

type Expand = Callable[[Node], tuple[tuple[tuple[Node, ...], ...], bool]]
"""The terms of a right-hand side, and whether it has an intercept."""
type Spell = Callable[[Node], str]

_TERM_OPERATORS = ("(", "+", "-", "*", "/", ":", "^")


@dataclass(frozen=True)
class RandomTerm:
    group: tuple[Node, ...]
    """The variables whose combinations are the groups. Of nested ones, the innermost comes first."""
    intercept: bool = True
    slopes: tuple[tuple[Node, ...], ...] = ()

    @property
    def label(self) -> str:
        return ":".join(map(str, self.group))

    @property
    def variables(self) -> tuple[Node, ...]:
        """Those of the slopes."""
        return tuple(dict.fromkeys(variable for slope in self.slopes for variable in slope))

    def varying(self, spell: Spell = str) -> str:
        """What stands before the bar."""
        slopes = [":".join(map(spell, slope)) for slope in self.slopes]
        return " + ".join(slopes if self.intercept else ["0", *slopes]) or "1"

    def without(self, constant: Collection[Node]) -> RandomTerm | None:
        """On rows where these variables do not vary. None where no groups are left."""
        slopes = dict.fromkeys(tuple(v for v in slope if v not in constant) for slope in self.slopes)
        group = tuple(variable for variable in self.group if variable not in constant)
        return RandomTerm(group, self.intercept or () in slopes, tuple(filter(None, slopes))) if group else None

    def swapped(self, swaps: Mapping[Node, Node]) -> RandomTerm:
        slopes = dict.fromkeys(tuple(dict.fromkeys(swaps.get(v, v) for v in slope)) for slope in self.slopes)
        return replace(self, slopes=tuple(slopes))

    def __str__(self) -> str:
        return f"({self.varying()} | {self.label})"


def write_random(terms: Iterable[RandomTerm], spell: Spell = str) -> list[str]:
    """Each term's text, with `(1 | b:a) + (1 | a)` as `(1 | a/b)`."""
    runs: list[list[RandomTerm]] = []
    for term in dict.fromkeys(terms):
        if runs and term == replace(runs[-1][-1], group=runs[-1][-1].group[1:]):
            runs[-1].append(term)
        else:
            runs.append([term])
    paths = (
        "/".join([":".join(map(spell, run[-1].group)), *(spell(term.group[0]) for term in run[-2::-1])]) for run in runs
    )
    return [f"({run[0].varying(spell)} | {path})" for run, path in zip(runs, paths, strict=True)]


def split_random(right: Node, expand: Expand, is_text: IsText) -> tuple[Node, tuple[RandomTerm, ...]]:
    """A right-hand side without its random terms, and those terms."""
    if _is_bar(right):
        raise SlopewiseError(
            "A random term goes between brackets, as in y ~ x + (1 | group). A condition goes inside I().",
            span=right.span,
        )
    fixed, random = [], []
    for sign, part in summands(right):
        if sign == "+" and is_random(part):
            random += _read(_unbracketed(part), part.span, expand, is_text)
        else:
            _refuse_bars(part)
            fixed.append((sign, part))
    if not random:
        return right, ()
    for dot in (node for node in walk(right) if isinstance(node, Dot)):
        raise SlopewiseError(
            "Beside a random term, a . would make the groups a predictor too. Name the predictors.", span=dot.span
        )
    if not fixed or fixed[0][0] == "-":
        fixed.insert(0, ("+", Literal(1.0)))
    rest = reduce(lambda left, part: Operation(part[0], (left, part[1]), span=right.span), fixed[1:], fixed[0][1])
    return rest, tuple(
        {(frozenset(t.group), t.intercept, frozenset(map(frozenset, t.slopes))): t for t in random}.values()
    )


def is_random(summand: Node) -> bool:
    return _is_bar(_unbracketed(summand))


def _is_bar(node: Node) -> bool:
    return isinstance(node, Operation) and node.operator == "|"


def _unbracketed(node: Node) -> Node:
    while isinstance(node, Operation) and node.operator == "(":
        node = node.operands[0]
    return node


def _operations(node: Node) -> Iterator[Operation]:
    """Those outside any call."""
    pending = [node]
    while pending:
        if isinstance(current := pending.pop(), Operation):
            yield current
            pending += current.operands


def _refuse_bars(node: Node) -> None:
    for bar in filter(_is_bar, _operations(node)):
        _refuse_condition(bar)
        raise SlopewiseError(
            f"The random term ({bar}) can only be added, by itself, as in y ~ x + (1 | group). "
            "For a slope in each group, write (x | group).",
            span=bar.span,
        )


def _refuse_condition(bar: Node) -> None:
    if any(inner.operator not in (*_TERM_OPERATORS, "|") for inner in _operations(bar)):
        meant = f"I({as_typed(bar.span)})"
        raise misspelt(f"A condition in a formula goes inside I(). Write {meant}.", bar.span, meant)


def _read(bar: Node, span: Span | None, expand: Expand, is_text: IsText) -> list[RandomTerm]:
    _refuse_condition(bar)
    varying, groups = bar.children
    _refuse_bars(varying)
    slopes, intercept = expand(varying)
    if not (slopes or intercept or Dot() in walk(varying)):
        raise SlopewiseError(f"Nothing in ({bar}) differs between the groups. Write (1 | {groups}).", span=span)
    terms = [RandomTerm(group, intercept, slopes) for group in _groups(groups)]
    for shared in (variable for variable in terms[0].variables if variable in terms[0].group):
        raise SlopewiseError(f"{shared} makes the groups, so it has no slope within them. Remove one.", span=span)
    assert bar.span is not None and varying.span is not None and groups.span is not None
    if "||" not in bar.span.text[varying.span.end : groups.span.start]:
        return terms
    # lme4 would give each level an effect, correlated with the other levels', which is not what || says.
    for category in (v for v in terms[0].variables if (is_text(v.name) if isinstance(v, Name) else makes_levels(v))):
        meant = f"({as_typed(varying.span)} | {as_typed(groups.span)})"
        raise misspelt(f"A || takes only numbers, and {category} is a category. Write {meant}.", span, meant)
    apart = [(True, ())] * intercept + [(False, (slope,)) for slope in slopes]
    return [RandomTerm(term.group, *effect) for term in terms for effect in apart]


def _groups(node: Node) -> list[tuple[Node, ...]]:
    """Finest first, as lme4 lists them: `a/b` is `b:a` and `a`."""
    match _unbracketed(node):
        case (Name() | Call() | Dot()) as variable:
            return [(variable,)]
        case Operation("/", (outer, inner)):
            around = _groups(outer)
            return list(dict.fromkeys([*(tuple(dict.fromkeys(g + around[0])) for g in _groups(inner)), *around]))
        case Operation(":", (first, second)) if len(left := _groups(first)) == len(right := _groups(second)) == 1:
            return [tuple(dict.fromkeys(left[0] + right[0]))]
    raise SlopewiseError(
        "After the | comes the column that names the groups. For b within a, write (1 | a/b). "
        "For two that cross, write (1 | a) + (1 | b).",
        span=node.span,
    )

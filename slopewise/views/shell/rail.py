"""The pickers and toggles. They only show the formula; `edits` changes it."""

from slopewise.counting import counted
from slopewise.formula.picks import FORMS, MONOTONE_FORMS, Pick, Picks, read_picks, recognise
from slopewise.formula.tree import Name, column_names
from slopewise.stats.model.covariance import COVARIANCES
from slopewise.stats.model.profile import CategoryPredictor
from slopewise.views.kit.blocks import Block, Choice, Disclosure, Dropdown, Entry, Group, Several, Slider, Text, Upload
from slopewise.views.kit.context import Context
from slopewise.views.kit.inline import join, link, quiet, strong
from slopewise.views.shell.grouped import NO_COLUMN, grouping_controls
from slopewise.workspace import Workspace

RESPONSE_FORMS = {"plain": "y", "log": "log", "sqrt": "√", "cbrt": "∛", "reciprocal": "1/y"}
_QUICK_FORMS = {"plain": "x", "log": "log", "sqrt": "√", "square": "x²"}
_MORE_FORMS = {key: form.label for key, form in FORMS.items() if form.label}
_FORM_TOOLTIPS = {key: form.wording for key, form in FORMS.items()}
_BEYOND_THE_PICKERS = "This formula is beyond the pickers."
_OWN_ERRORS = "A mixed model has standard errors of its own."
_NUMBER_OR_CATEGORY = {"plain": "Number", "factor": "Category"}
_MOST_IN_FULL = 3
_MOST_PREDICTORS = 30
_MOST_PAIRS = 66


def rail(context: Context) -> list[Block]:
    """One block for each section, so that a click redraws only those that change."""
    picks = read_picks(context.fit.formula)
    sections: list[list[Block]] = [
        _data(context),
        _response(context),
        _predictors(context, picks),
        _forms(context, picks),
        effects(context, picks),
        [
            Entry("where", "Rows", context.state.get("where"), placeholder=_example_filter(context)),
            *grouping_controls(context),
        ],
        [_weights(context)],
    ]
    return [Group("section", section) for section in sections]


def _data(context: Context) -> list[Block]:
    table = context.table
    about = f"{len(table):,} {table.noun(len(table))}"
    if steps := context.dataset.steps:
        about = join(f"{about} after ", link(counted(len(steps), "step"), context.href(view="data")))
    elif remarks := context.dataset.reading.notes:
        about = join(f"{about}, ", link(counted(len(remarks), "note"), context.href(view="data")))
    return data_picker(context.workspace, context.state.data, table.title, about)


def data_picker(workspace: Workspace, data: str, title: str = "", about: str = "") -> list[Block]:
    """`title` names a table that is not on this visitor's own list, such as a colleague's upload."""
    own = workspace.sources.own_upload(data)
    data = own.id if own else data
    titles = ({data: title} if title else {}) | workspace.sources.titles()
    picker = Dropdown("data", "Data", titles, data if data in titles else "", "Choose a table")
    return [picker, Group("about", [Text(about, "quiet"), Upload("data", "Open your own file", "link")])]


def _response(context: Context) -> list[Block]:
    response = context.fit.formula.response
    column = column_names(response)[0]
    names = dict.fromkeys([*context.table.numeric(), column])
    return [Dropdown("response", "Response", {name: name for name in names}, column), response_form(context)]


def response_form(context: Context) -> Choice:
    pick = recognise([context.fit.formula.response])
    form = pick.form if pick else ""
    return Choice("response-form", "Transform the response", RESPONSE_FORMS, form, _FORM_TOOLTIPS, hide_label=True)


def _predictors(context: Context, picks: Picks | None) -> list[Block]:
    formula = context.fit.formula
    usable = [name for name in context.table.usable() if name not in column_names(formula.response)]
    options = {name: name for name in (*usable, *formula.predictors)}
    picker = Several(
        "predictors",
        "Predictors",
        options,
        formula.predictors,
        "None: the mean only",
        unavailable=_why_unavailable(picks),
    )
    if picks:
        return [picker]
    simpler = Picks(
        formula.response, tuple(Pick(name) for name in formula.predictors if name in usable), beside=formula.beside
    )
    way_back = link("Simplify it", context.href(formula=str(simpler)))
    return [
        picker,
        Text(join(_BEYOND_THE_PICKERS, " Edit it in the formula box, or start again: ", way_back), "quiet beyond"),
    ]


def _why_unavailable(picks: Picks | None) -> str:
    return "" if picks else _BEYOND_THE_PICKERS


def _forms(context: Context, picks: Picks | None) -> list[Block]:
    predictors = picks.predictors if picks else ()
    look, draw = ("predictor", _form) if len(predictors) <= _MOST_IN_FULL else ("predictor brief", _brief_form)
    blocks: list[Block] = [Group(look, draw(context, pick)) for pick in predictors[:_MOST_PREDICTORS]]
    if len(predictors) > _MOST_PREDICTORS:
        blocks.append(Text(f"Transform the other {len(predictors) - _MOST_PREDICTORS} in the formula box.", "quiet"))
    return blocks


def _form(context: Context, pick: Pick) -> list[Block]:
    name, predictor = pick.column, context.fit.profile.predictors[pick.column]
    kind = context.table.kind(name)
    if isinstance(predictor, CategoryPredictor):
        described = counted(len(predictor.levels), "category", "categories")
    else:
        described = kind if pick.form == "plain" else FORMS[pick.form].wording
    blocks: list[Block] = [Text(join(strong(name), " ", quiet(described)), "name")]
    forms = _forms_that_apply(context, pick)
    if forms.keys() == _NUMBER_OR_CATEGORY.keys():
        blocks.append(Choice(f"form:{name}", f"Transform {name}", forms, _shown_form(pick), hide_label=True))
    elif forms:
        rest = {key: label for key, label in _MORE_FORMS.items() if key in forms}
        more = Dropdown(f"more:{name}", f"More forms of {name}", rest, "", "more", hide_label=True)
        quick = predictor_form(pick, {key: label for key, label in _QUICK_FORMS.items() if key in forms})
        blocks.append(Group("forms" if pick.form in _QUICK_FORMS else "forms other", [quick, more]))
    return [*blocks, *_settings(context, pick)]


def _brief_form(context: Context, pick: Pick) -> list[Block]:
    """One line, with every form in one menu."""
    name, forms = pick.column, _forms_that_apply(context, pick)
    menu = [Dropdown(f"form:{name}", f"Transform {name}", forms, _shown_form(pick), hide_label=True)] if forms else []
    return [Text(strong(name), "name"), *menu, *_settings(context, pick)]


def _forms_that_apply(context: Context, pick: Pick) -> dict[str, str]:
    """With their names in a menu. The form in use is always among them."""
    name, table = pick.column, context.table
    if table.kind(name) == "category":
        return {}
    # Any transform of a number with two values gives the same fit.
    two_valued = pick.form == "plain" and table.group_count(name) == 2
    if two_valued or isinstance(context.fit.profile.predictors[name], CategoryPredictor):
        return _NUMBER_OR_CATEGORY
    # A date has no zero to take a log or a root from.
    barred = set(MONOTONE_FORMS) - {pick.form} if table.kind(name) == "date" else set()
    offered = (FORMS[key] for key in (*_QUICK_FORMS, *_MORE_FORMS) if key not in barred)
    return {form.key: form.label or form.wording.capitalize() for form in offered}


def _shown_form(pick: Pick) -> str:
    return "factor" if pick.form in ("baseline", "factor_baseline") else pick.form


def _settings(context: Context, pick: Pick) -> list[Block]:
    name, predictor = pick.column, context.fit.profile.predictors[pick.column]
    if (label := FORMS[pick.form].setting_label) and isinstance(pick.setting, float):
        return [Slider(f"setting:{name}", label, min(2, pick.setting), max(10, pick.setting), 1, pick.setting)]
    if isinstance(predictor, CategoryPredictor):
        levels = {level: context.table.level_label(name, level) for level in predictor.levels}
        baseline = context.fit.design.levels[pick.variables[0]][0]
        return [Group("beside", [Dropdown(f"baseline:{name}", "Baseline", levels, baseline)])]
    return []


def predictor_form(pick: Pick, forms: dict[str, str] = _QUICK_FORMS) -> Choice:
    return Choice(f"form:{pick.column}", f"Transform {pick.column}", forms, pick.form, _FORM_TOOLTIPS, hide_label=True)


def effects(context: Context, picks: Picks | None) -> list[Block]:
    interacting = any(len(term) > 1 for term in context.fit.formula.terms)
    reason = _why_unavailable(picks) or (
        "" if picks and len(picks.predictors) > 1 else "An interaction needs two predictors."
    )
    options = {"additive": "Additive", "interaction": "Interaction"}
    value = "interaction" if interacting else "additive"
    blocks: list[Block] = [
        Choice("effects", "Effects", options, value, id="effects", unavailable=reason),
        Text(reason or _effects_wording(context, interacting), "quiet"),
    ]
    if picks and interacting and 1 < len(picks.possible_pairs) <= _MOST_PAIRS:
        pairs = {str(i): (a.column, b.column) for i, (a, b) in enumerate(picks.possible_pairs)}
        ticked = [key for key, pair in pairs.items() if frozenset(pair) in picks.pairs]
        labels = {key: " × ".join(pair) for key, pair in pairs.items()}
        blocks.append(Several("pairs", "Pairs that interact", labels, ticked, ticks=True, hide_label=True))
    return blocks


def _effects_wording(context: Context, interacting: bool) -> str:
    profile = context.fit.profile
    if profile.numbers and profile.categories and len(profile.predictors) == 2:
        group = profile.categories[0].name if context.fit.frame.grouping else "group"
        return f"Each {group} has its own slope." if interacting else f"One slope shared by every {group}."
    return "Each predictor's part depends on the others." if interacting else "Each predictor adds its own part."


def _example_filter(context: Context) -> str:
    numbers = (x for x in context.fit.profile.numbers if x.column.kind == "number")
    examples = (f"{Name(x.name)} < {x.low_middle_high[2]:g}" for x in numbers)
    return next((f"All. Try {example}" for example in examples if len(example) <= 20), "All. Type a condition")


def _weights(context: Context) -> Block:
    model = context.model
    columns = {NO_COLUMN: "None"} | {name: name for name in (*context.table.numeric(), model.weights) if name}
    offered = [kind for kind in COVARIANCES.values() if model.cluster or not kind.allows_grouping]
    # Three labels in full do not fit side by side.
    errors = {kind.name: kind.name if len(offered) > 2 and kind.adjective else kind.label for kind in offered}
    controls = [
        Dropdown("weights", "Weights", columns, model.weights or NO_COLUMN, default=NO_COLUMN),
        Choice(
            "se",
            "Standard errors",
            errors,
            model.covariance.name,
            {kind.name: kind.label for kind in offered},
            unavailable=_OWN_ERRORS * bool(context.fit.formula.random),
        ),
    ]
    return Disclosure("Weights and standard errors", controls, open=bool(model.weights or model.se))

"""The bar above every view: the model's headline numbers, and what a reader must know about it."""

from slopewise.counting import listed
from slopewise.explain.naming import residual_unit
from slopewise.explain.numbers import fixed, number, with_unit
from slopewise.state import MAX_PINS
from slopewise.stats.model.grouping import UNGROUPED
from slopewise.stats.model.summary import caveats
from slopewise.views.kit.blocks import Block, Button, Buttons, Notice, Stat, Stats
from slopewise.views.kit.context import Context
from slopewise.views.kit.marked import marked_bar
from slopewise.views.kit.meanings import MEANINGS, r_squared_key
from slopewise.views.kit.pins import pins_of


def headline(context: Context) -> list[Block]:
    fit, account = context.fit, context.fit.frame.account
    key = r_squared_key(fit, adjusted=True)
    label = fit.statistic_labels[key]
    is_uncentred = key == "adj_r_squared" and not fit.formula.intercept
    sigma = "0" if fit.exact and fit.df_residual else number(fit.sigma)
    stats = [
        Stat("rows used", f"{account.used:,} of {account.loaded:,}", MEANINGS["rows used"], id="rows-used"),
        Stat(
            label + " (uncentred)" * is_uncentred,
            fixed(fit.glance()[key], 3),
            MEANINGS["R² (uncentred)" if is_uncentred else label],
        ),
        Stat(
            "residual std. error",
            with_unit(sigma, residual_unit(fit) if fit.df_residual else ""),
            MEANINGS["residual std. error"],
        ),
    ]
    if grouping := fit.frame.grouping:
        both = [factor.grouping for factor in reversed(fit.frame.random)] or [grouping]
        names, counts = listed([each.name for each in both]), listed([f"{each.count:,}" for each in both])
        stats.insert(1, Stat(f"{names} groups", counts, MEANINGS["groups"], id="groups"))
    return [Stats(stats), Buttons([_pin_button(context)])]


def _pin_button(context: Context) -> Button:
    pins, model = context.state.pins, context.model
    if pins_of(model, pins, model):
        return Button("Unpin", action="pin", value=model.pin)
    if len(pins) >= MAX_PINS:
        return Button("Six are pinned", context.href(view="compare"))
    return Button("Pin to compare", action="pin")


def notices(context: Context) -> list[Block]:
    found: list[Block] = [Notice(text, "concern") for text in dict.fromkeys(context.complaints)]
    if notes := caveats(context.fit):
        found.append(Notice(" ".join(notes), "concern"))
    account = context.fit.frame.account
    if account.left_out:
        restore = [Button("Restore excluded rows", context.href(exclude=None))] if account.excluded else []
        if context.model.cluster in account.missing_in.keys() - context.fit.formula.predictors:
            restore.append(Button(UNGROUPED.label, context.href(UNGROUPED.changes)))
        found.append(Notice(f"Left out: {'; '.join(account.left_out)}.", "note", restore))
    return found + marked_bar(context)

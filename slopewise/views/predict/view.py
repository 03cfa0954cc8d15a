"""The Predict view: what does the model predict here, and how sure is it?"""

from collections.abc import Sequence
from itertools import batched

import numpy as np

from slopewise.counting import counted, listed
from slopewise.explain.naming import axis_title, unit_of, value_text
from slopewise.explain.numbers import alike, number, plain, with_unit
from slopewise.figures.predicting import Settings, forecast_plot, profile_plots
from slopewise.figures.scene import NO_COLOUR, Scene
from slopewise.stats.predict.forecast import Forecast, forecast_at
from slopewise.stats.predict.prediction import Band
from slopewise.views.kit.blocks import Block, Card, Chart, Disclosure, Group, Later, Listing, Notice, Text, View
from slopewise.views.kit.context import Context
from slopewise.views.kit.inline import element, explained, interval, join, strong
from slopewise.views.kit.scene import chosen_points, legend, scene_notes
from slopewise.views.predict.file import file_card
from slopewise.views.predict.groups import NEW_GROUP, group_inputs, group_note, whose
from slopewise.views.predict.inputs import Input, entry, inputs, number_in, padded_range

_MOST_PROFILES = 9
_FORECAST_PADDING = 0.3
_CONFIDENCE = "The 95% confidence interval. It is about the model's line, and narrows as the data grow."
_PREDICTION = "The 95% prediction interval. It adds the scatter of single rows about the line, so it stays wide."
_SMEARING = "Taking a transform back gives the median. This mean averages over the residuals (Duan's smearing)."


def cards(context: Context) -> Sequence[Card | Later]:
    given = inputs(context)
    settings = {name: chosen.value for name, chosen in given.items()}
    groups = group_inputs(context)
    settings |= {name: control.value for name, control in groups.items() if control.value not in ("", NEW_GROUP)}
    return [
        profiles_card(context, given, settings),
        prediction_card(context, settings, list(groups.values())),
        *(forecast_cards(context, settings) if context.fit.profile.numbers else []),
        Later(file_card, "Predict from a file") if context.state.get("new") else file_card(context),
    ]


def profiles_card(context: Context, given: dict[str, Input], settings: Settings) -> Card:
    if not given:
        result = "depends only on the group" if context.fit.formula.random else "is always the same"
        return Card("Predictors", [Text(f"This model has no predictors, so its prediction {result}.")], width=8)
    drawn = dict(list(given.items())[:_MOST_PROFILES])
    plots = profile_plots(context.fit, settings, {name: chosen.span for name, chosen in drawn.items()})
    panels: list[Block] = [
        Group("stack", [Chart(f"profile-{place}", plot, f"The prediction as {name} varies"), chosen.control])
        for place, ((name, chosen), plot) in enumerate(zip(drawn.items(), plots, strict=True))
    ]
    more = [chosen.control for name, chosen in given.items() if name not in drawn]
    blocks: list[Block] = [Group("profiles in-pairs" if len(panels) == 4 else "profiles", panels)]
    if more:
        summary = counted(len(more), "more predictor")
        blocks.append(Disclosure(summary, [Group("toolbar typed", more)]))
    middle = "median" if context.fit.predicts_median else "mean"
    tint = ". Tinted: beyond the data" if context.fit.profile.numbers else ""
    return Card("Predictors", blocks, f"Dark band: the {middle}. Light band: one new {context.table.noun(1)}{tint}", 8)


def _width(band: Band) -> float:
    return float(band.upper[0]) - float(band.lower[0])


def _in_response_units(forecast: Forecast, *values: float) -> list[str]:
    """To the precision that the confidence interval supports, but no finer than a row's scatter makes useful."""
    unit = unit_of(forecast.fit.table, forecast.fit.response_transform.own)
    confidence_width, prediction_width = (_width(band) for band in (forecast.confidence, forecast.prediction))
    step = prediction_width / 4 if np.isnan(confidence_width) else np.fmax(confidence_width / 2, prediction_width / 100)
    return [with_unit(text, unit) for text in alike(values, step)]


def _interval_text(forecast: Forecast, band: Band) -> str:
    if forecast.fit.model.cluster and np.isnan(band.lower[0]):
        return "rests on one group"
    low, high = _in_response_units(forecast, band.lower[0], band.upper[0])
    return f"{low.removesuffix(' ' + unit_of(forecast.fit.table, forecast.fit.response_transform.own))} to {high}"


def prediction_card(context: Context, settings: Settings, groups: Sequence[Block] = ()) -> Card:
    fit, table = context.fit, context.table
    forecast, hint = forecast_at(fit, settings), axis_title(table, fit.response_transform.own)
    pickers: list[Block] = [Group("toolbar typed", groups)] if groups else []
    if not np.isfinite(forecast.confidence.fit[0]):
        reason = next((p.reason for p in forecast.problems if p.rows[0]), "the result is not a finite number")
        return Card(
            "Prediction",
            [*pickers, Notice(f"There is no prediction here: {reason}.", "concern")],
            hint,
            4,
            id="prediction",
        )
    value, mean = _in_response_units(forecast, forecast.confidence.fit[0], forecast.mean[0])
    blocks: list[Block] = [*pickers, Text(element("span", value, id="predicted"), "figure")]
    if fit.predicts_median:
        smeared = join(" The ", explained("mean", _SMEARING), " is ", strong(mean), ".")
        blocks.append(
            Text(join("This is a typical value (the median).", smeared if np.isfinite(forecast.mean[0]) else ""))
        )
    if fit.exact:
        blocks.append(Text("The model passes through every row, so it cannot say how sure it is.", "quiet"))
    else:
        middle = "median" if fit.predicts_median else "average"
        intervals = (
            (f"One new {table.noun(1)}", _PREDICTION, forecast.prediction),
            (f"The {middle} of all such {table.noun()}", _CONFIDENCE, forecast.confidence),
        )
        rows = [[explained(name, meaning), strong(_interval_text(forecast, band))] for name, meaning, band in intervals]
        blocks.append(Listing(["With 95% confidence", ""], rows, text_columns=1, id="intervals"))
        blocks += [*_weight_note(forecast), *_group_note(forecast)]
    if context.state.searched:
        blocks.append(Text("A search chose this model, so these intervals are on the narrow side.", "quiet"))
    return Card("Prediction", [*blocks, _extrapolation(forecast)], hint, 4, id="prediction")


def _weight_note(forecast: Forecast) -> list[Text]:
    name, noun = forecast.fit.model.weights, forecast.fit.table.noun(1)
    if not name:
        return []
    if isinstance(forecast.weights, np.ndarray):
        return [Text(f"The new {noun}'s weight is its {name}, which has to be above 0.", "quiet")]
    return [Text(f"The new {noun} has the median weight, {name} = {plain(forecast.weights, 6)}.", "quiet")]


def _group_note(forecast: Forecast) -> list[Text]:
    return [Text(group_note(forecast), "quiet")] if forecast.fit.formula.random else []


def _extrapolation(forecast: Forecast) -> Notice:
    table, ranges = forecast.fit.table, {predictor.name: predictor.range for predictor in forecast.fit.profile.numbers}
    outside = [
        f"{name} runs only from {' to '.join(value_text(table, name, end) for end in ranges[name])}"
        for name, rows in forecast.out_of_range.items()
        if rows[0]
    ]
    caution = "The intervals assume that the model still holds there."
    if outside:
        return Notice(join(strong("Extrapolation. "), f"In the data, {listed(outside[:3])}. {caution}"), "concern")
    if forecast.unusual[0]:
        leverage = f"leverage {number(forecast.leverage[0])}, against at most {number(forecast.greatest_leverage)}"
        text = f"Each value is in range, but the data have no {table.noun()} like this ({leverage}). {caution}"
        return Notice(join(strong("Extrapolation. "), text), "concern")
    return Notice("This is within the reach of the data.", "clear")


def forecast_cards(context: Context, settings: Settings) -> list[Card]:
    fit, table = context.fit, context.table
    numbers = {predictor.name: predictor for predictor in fit.profile.numbers}
    over = context.dropdown("over", "Over", numbers.keys())
    groups = {predictor.name: predictor.name for predictor in fit.profile.categories}
    by = context.dropdown("by", "For each", groups | {NO_COLOUR: "None"})
    scene, along = Scene.of(fit, over.value, by.value), numbers[over.value]
    scene, points = chosen_points(context, scene, settings)
    default_ends = {"from": along.range[0], "to": padded_range(along, _FORECAST_PADDING)[1]}
    ends = {word: number_in(context, f"{word}.{along.name}", along, default) for word, default in default_ends.items()}
    boxes = [entry(f"{word}.{along.name}", word.title(), along, ends[word], default_ends[word]) for word in ends]
    plot = forecast_plot(scene, settings, min(ends.values()), max(ends.values()), context.rows)
    moved = "adjusted to match" if scene.moved_to else "raw"
    notes = [f"The other predictors are held at the values above, and the points are {moved}."] if scene.held else []
    whom = ", and ".join(filter(None, whose(forecast_at(fit, settings)))) if fit.formula.random else ""
    notes += [f"Drawn for {whom}, among every group's points."] * bool(whom)
    notes += scene_notes(scene, context.rows, held=False)
    blocks: list[Block] = [
        Chart("forecast", plot, f"{scene.y_title} forecast over {along.name}", "tall"),
        *([Text(" ".join(notes), "quiet")] if notes else []),
        Group("toolbar typed", [*([over] if len(numbers) > 1 else []), *boxes, *([by] if groups else []), *points]),
    ]
    # A track is one group's line. Each is predicted where the forecast ends.
    tracks = list(scene.tracks())
    bands = [forecast_at(fit, {**settings, **track.settings, along.name: ends["to"]}).prediction for track in tracks]
    values = [end[0] for band in bands for end in (band.fit, band.lower, band.upper)]
    written = batched(alike(values, np.fmin.reduce(list(map(_width, bands))) / 4), 3, strict=True)
    unlabelled = whom[:1].upper() + whom[1:] or f"All {table.noun()}"
    rows = [
        [track.label or unlabelled, point, "" if fit.exact or np.isnan(point.value) else interval(*limits)]
        for track, (point, *limits) in zip(tracks, written, strict=True)
    ]
    header = [
        table.label(scene.colour.name) if scene.colour else "",
        "Median" if fit.predicts_median else "Prediction",
        explained(f"One new {table.noun(1)}", _PREDICTION),
    ]
    at_end: list[Block] = [Listing(header, rows, id="forecasts"), *_weight_note(forecast_at(fit, settings))]
    if not along.range[0] <= ends["to"] <= along.range[1]:
        caution = "This is beyond the data. Nothing in them shows that the pattern carries on this far."
        at_end.append(Notice(caution, "concern"))
    title = f"At {along.name} = {value_text(table, along.name, ends['to'])}"
    return [
        Card("Forecast", blocks, "Dashed beyond each line's own data", 8, [legend(scene)]),
        Card(title, at_end, scene.response_title, 4),
    ]


VIEW = View("predict", "Predict", "What does it predict here, and how sure is it?", cards, (file_card,))

"""The Select view's cards on the stability of a search: inclusion frequencies, a null distribution, and optimism."""

from slopewise.explain.comparing import error_name
from slopewise.explain.naming import unit_of
from slopewise.explain.numbers import alike, fixed, in_words, number, plain, with_unit
from slopewise.figures.selecting import shuffle_plot
from slopewise.numerals import Number
from slopewise.stats.compare.close_calls import CLOSE_R_SQUARED, CloseCall
from slopewise.views.kit.blocks import Block, Card, Chart, Group, Listing, Stat, Stats, Text, card_with_id
from slopewise.views.kit.context import Context
from slopewise.views.kit.inline import code, element, join
from slopewise.views.select.request import Request


@card_with_id("survival")
def survival_card(context: Context) -> Card:
    """Each term's inclusion frequency over subsamples."""
    stability = Request(context).selection.luck
    table = stability.survival
    rows = [
        [code(term), join(element("meter", value=f"{share:.2f}", aria_hidden="true"), Number(share, ".0%"))]
        for term, share in zip(table["term"], table["share"], strict=True)
    ]
    listing = Listing([], rows, tones=dict.fromkeys(table.index[table["chosen"]], "best"), id="survival")
    subsample = f"a random two-thirds of the {stability.wording.units}"
    method = f"How often each term is kept in {stability.resamples} searches, each on {subsample}."
    blocks: list[Block] = [listing, Text(f"{method} Those chosen here are shaded.", "quiet")]
    return Card("Would other rows agree?", blocks if rows else [Text("Every term has to stay.")], width=4)


@card_with_id("shuffle")
def shuffle_card(context: Context) -> Card:
    """The chosen model's R² against its null distribution, from the same search on shuffled responses."""
    selection = Request(context).selection
    shuffled, path = selection.luck.shuffled, selection.path
    observed, null_maximum = float(path["r_squared"][path["best"]].iloc[0]), float(shuffled["r_squared"].max())
    reach = f"of up to {fixed(null_maximum, 3)}" if null_maximum >= 0.001 else "below 0.001"
    kept = f"still kept {plain(shuffled['terms'].mean(), 2)} terms on average, with an R² {reach}"
    found = (
        f"{selection.luck.wording.shuffling} In {len(shuffled)} shuffles, "
        f"the same search {kept if shuffled['terms'].any() else 'rightly kept no candidate'}."
    )
    beyond = observed > null_maximum + CLOSE_R_SQUARED
    judged = (
        f"The real R² of {fixed(observed, 3)} is {'beyond all of them' if beyond else 'no more than luck can give'}."
    )
    chart = Chart("shuffles", shuffle_plot(shuffled["r_squared"].tolist(), observed), judged)
    return Card(
        "What would luck alone find?", [Text(f"{found} {judged}"), Group("strip", [chart])], width=7, id="shuffled"
    )


@card_with_id("error")
def error_card(context: Context) -> Card:
    """Nested cross-validation against that of the chosen model alone. The difference is the search's optimism."""
    selection = Request(context).selection
    stability, fit = selection.luck, selection.scope.fit
    if stability.honest_rmse < fit.negligible:
        return Card("How well would it predict?", [Text("It misses held-out rows by rounding alone.")], width=5)
    unit, nested_rmse, naive_rmse = (
        unit_of(fit.table, fit.response_transform.own),
        stability.honest_rmse,
        stability.naive_rmse,
    )
    written = [with_unit(text, unit) for text in alike([nested_rmse, naive_rmse], nested_rmse / 10)]
    method = f"The whole search is run again inside each of {in_words(len(fit.folds.pairs))} folds."
    stats = [
        Stat("honest error", written[0], method, id="honest-error"),
        Stat("flattering error", written[1], "Only the chosen model is refitted, so every row had a say in its terms."),
    ]
    new_rows = f"{fit.table.noun()}{stability.wording.source}"
    text = f"On new {new_rows}, expect a {error_name(fit)} of about {with_unit(number(nested_rmse), unit)}. "
    if not CloseCall(fit, naive_rmse).is_close(nested_rmse - naive_rmse):
        optimism = nested_rmse / naive_rmse - 1
        text += f"That is {optimism:.0%} more than it seems when the search itself is left out of the test."
    else:
        text += "Here, the search costs next to nothing in accuracy."
    notes = [Text(note, "quiet") for note in [stability.wording.note] if note]
    return Card("How well would it predict?", [Stats(stats), Text(text), *notes], width=5)

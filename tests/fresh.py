"""What an address means, worked out through the library's public functions alone."""

import slopewise as sw
from slopewise.state import State

KEPT = ("step", "where", "weights", "se", "exclude", "pin")


def fresh_fit(address, formula):
    """`formula` is the one on the page, for an address that leaves it out."""
    state = State.from_address(address)
    table = sw.prepare(sw.load(state.data or "mpg").reset_index(drop=True), *state.steps)
    options = {key: state.get(key) or None for key in ("where", "weights", "cluster", "se")}
    # Rows are numbered from 1 in the table as loaded, or in the last summary. The index counts them from 0.
    kept = table.drop(index=[row - 1 for row in state.row_ids("exclude")], errors="ignore")
    return sw.fit(state.formula or formula, kept, **options), len(table)


def lost(before, after, meant):
    """The settings that a change took away, other than those that it was `meant` to change."""
    return [key for key in KEPT if key not in meant and not set(before.all(key)) <= set(after.all(key))]

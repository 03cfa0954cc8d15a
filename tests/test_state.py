import contextlib

from hypothesis import given
from hypothesis import strategies as st

from slopewise import SlopewiseError
from slopewise.state import State, write_row_ids

texts = st.text(st.characters(exclude_categories=["Cs"]), max_size=12)
keys = st.sampled_from(["data", "formula", "step", "pin", "view", "read.kind.a b"]) | texts.filter(bool)


@given(st.dictionaries(keys, texts | st.lists(texts, max_size=3), max_size=5))
def test_any_state_survives_its_address(settings):
    state = State.of(settings)
    assert State.from_address(state.address) == state
    assert state.address.isascii()
    assert not set(state.address) & set(" \"'<>#")


@given(st.text(max_size=40))
def test_any_address_is_read_or_refused(address):
    with contextlib.suppress(SlopewiseError):
        state = State.from_address(f"exclude={address}")
        assert all(row > 0 for row in state.row_ids("exclude"))


@given(st.sets(st.integers(1, 60)))
def test_row_ids_survive(ids):
    assert State.of({"exclude": write_row_ids(ids)}).row_ids("exclude") == tuple(sorted(ids))


def test_addresses_are_readable_and_leave_defaults_out():
    state = State.of({"view": "fit", "formula": "mpg ~ wt * hp", "data": "mtcars", "se": "classical", "where": ""})
    assert state.address == "?data=mtcars&formula=mpg+~+wt+*+hp"


def test_a_change_drops_what_it_makes_meaningless():
    state = State.of({"data": "a", "formula": "y ~ x", "searched": 1, "exclude": 3, "view": "check"})
    assert state.changed({"data": "b"}) == State.of({"data": "b", "view": "check"})
    assert not state.changed({"formula": "y ~ z"}).searched
    assert state.changed({"formula": "log(y) ~ x + z"}).searched

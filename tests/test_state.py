from hypothesis import given, settings
from hypothesis import strategies as st

from slopewise.state import State, write_row_ids
from tests.outcomes import Outcomes

texts = st.text(st.characters(exclude_categories=["Cs"]), max_size=12)
keys = st.sampled_from(["data", "formula", "step", "pin", "view", "read.kind.a b"]) | texts.filter(bool)


@given(st.dictionaries(keys, texts | st.lists(texts, max_size=3), max_size=5))
def test_any_state_survives_its_address(values):
    state = State.of(values)
    assert State.from_address(state.address) == state
    assert state.address.isascii()
    assert not set(state.address) & set(" \"'<>#")


def test_any_address_is_read_or_refused():
    outcomes = Outcomes("not a list like 3,7-12", "rows can be picked by number")
    runs = st.builds(lambda first, more: f"{first}-{first + more}", st.integers(1, 999), st.integers(0, 50))
    lists = st.lists(runs | st.integers(0, 999).map(str), min_size=1, max_size=4).map(",".join)

    @settings(max_examples=150)
    @given(st.text(max_size=40) | lists)
    def read(address):
        with outcomes.attempt():
            state = State.from_address(f"exclude={address}")
            rows = state.row_ids("exclude")
            assert all(row > 0 for row in rows)
            assert rows or not state.get("exclude").strip(", ")

    read()
    assert 0.2 < outcomes.share_taken < 0.9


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

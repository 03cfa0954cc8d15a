from slopewise.long_values import LONGEST_ADDRESS, LongValues
from slopewise.state import State

STATE = State.of({"data": "mpg", "where": " & ".join(f"displ != {number}" for number in range(400))})


def test_a_long_value_is_stored_whole_and_comes_back(tmp_path):
    address = LongValues(tmp_path, capacity=100_000).short_address(STATE, keep=True)
    assert len(address) <= LONGEST_ADDRESS < len(STATE.address)
    assert LongValues(tmp_path, capacity=0).restored(State.from_address(address)) == STATE
    assert [file.suffix for file in (tmp_path / "long-values").iterdir()] == [".json"]


def test_with_no_room_the_address_stays_long(tmp_path):
    assert LongValues(tmp_path, capacity=0).short_address(STATE, keep=True) == STATE.address

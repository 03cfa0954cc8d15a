"""What stands in place of the views when a table does not open."""

from slopewise.errors import SlopewiseError
from slopewise.state import State
from slopewise.views.blocks import Block, Button, Buttons, Card, Group, Text, Upload
from slopewise.views.inline import code, join
from slopewise.views.refusals import refusal
from slopewise.workspace import Workspace


def unopened_cards(workspace: Workspace, state: State, cause: SlopewiseError) -> list[Card]:
    blocks: list[Block] = [Text(cause.message, "lead")]
    if state.formula:
        blocks.append(Text(join("The link's model was ", code(state.formula), "."), "quiet"))
    ways_on = list(refusal(cause, state).buttons)
    if state.reading:
        ways_on.append(Button("Read it afresh", state.changed({f"read.{k}": None for k, _ in state.reading}).address))
    blocks.append(Group("buttons", [*[Buttons(ways_on)] * bool(ways_on), Upload("data", "Open your own file")]))
    return [Card("This table does not open", blocks, id="unopened")]

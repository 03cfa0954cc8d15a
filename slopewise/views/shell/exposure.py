"""What the reader of a link will be able to see."""

from contextlib import suppress

from slopewise.counting import counted, listed
from slopewise.errors import SlopewiseError
from slopewise.state import State
from slopewise.workspace import Workspace


def exposure(workspace: Workspace, state: State) -> list[str]:
    """Sentences for Share. A bundled table is no secret, so it gets none."""
    sentences = []
    with suppress(SlopewiseError):
        name = state.data or workspace.opening
        dataset = workspace.loaded(name, state.reading)
        if name.startswith("upload-") or name in workspace.sources.published:
            frame, title, sheets = dataset.reading.frame, dataset.source.title, dataset.reading.sheets
            whole = f"all {counted(len(frame), 'row')} and {counted(frame.shape[1], 'column')}"
            left_out = state.steps or state.get("where") or state.get("exclude")
            what = f"the sheet “{dataset.reading.sheet}” of {title}" if len(sheets) > 1 else title
            sentences.append(
                f"They can see and download {whole} of {what}{', even those that you left out' * bool(left_out)}."
            )
            if len(sheets) > 1:
                alone = workspace.sources.own_upload(name) is not None
                sentences.append(
                    "They cannot open its other sheets." if alone else "Its other visible sheets open too."
                )
        if state.get("new"):
            sentences.append(f"They can see the new rows in {workspace.sources.find(state.get('new'), {}).title}.")
    if others := [name for name in workspace.sources.published if name != (state.data or workspace.opening)]:
        sentences.append(
            f"They can also open what this server publishes: {listed(others[:8] + ['more'] * (len(others) > 8))}."
        )
    return sentences

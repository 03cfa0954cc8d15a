"""A context around a fit that was made in Python, so that the views can draw it."""

from slopewise.state import State
from slopewise.stats.model.protocol import Fit
from slopewise.tables.reading import Reading
from slopewise.tables.reading.result import Note
from slopewise.tables.sources import Source
from slopewise.views.kit.context import Context
from slopewise.workspace import Dataset, Workspace


class FitContext(Context):
    """It holds the very fit that it is given, which an address may not be able to describe."""

    def __init__(self, fit: Fit) -> None:
        self.workspace, self.fit, self.table, self.model = Workspace(), fit, fit.table, fit.model
        source = Source("given", fit.table.title, lambda: fit.table.frame)
        # sw.load leaves a list. Anything else under that name is the user's own.
        notes = fit.table.about.get("notes")
        reading = Reading(fit.table.frame, tuple(Note(str(note)) for note in notes) if isinstance(notes, list) else ())
        self.dataset = Dataset(source, source, reading, fit.table, (), (len(fit.table),))
        self.state = State.of({"formula": fit.model.formula, "searched": "1" * fit.searched})
        self.marked, self.complaints, self.address = (), [], self.state.address

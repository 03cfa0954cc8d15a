"""A context around a fit that was made in Python, so that the views can draw it."""

from slopewise.state import State
from slopewise.stats.model.fit import Fit
from slopewise.tables.reading import Reading
from slopewise.tables.sources import Source
from slopewise.views.kit.context import Context
from slopewise.workspace import Dataset, Workspace


class FitContext(Context):
    """It holds the very fit that it is given, which an address may not be able to describe."""

    def __init__(self, fit: Fit) -> None:
        self.workspace, self.fit, self.table, self.model = Workspace(), fit, fit.table, fit.model
        source = Source("given", fit.table.title, lambda: fit.table.frame)
        self.dataset = Dataset(source, source, Reading(fit.table.frame), fit.table, (), (len(fit.table),))
        self.state = State.of({"formula": fit.model.formula, "searched": "1" * fit.searched})
        self.marked, self.complaints, self.address = (), [], self.state.address

"""A user at the page, without a browser."""

from slopewise.state import State
from slopewise.views.kit.blocks import Control, Listing, Notice, flatten
from slopewise.views.shell.visit import Change, arrive, respond
from slopewise.workspace import Workspace

WORKSPACE = Workspace()


class Visitor:
    def __init__(self, workspace=WORKSPACE, **keys):
        self.workspace = workspace
        self.visit = arrive(workspace, State.of(keys).address, None)

    @property
    def screen(self):
        return self.visit.screen

    @property
    def state(self):
        return self.screen.state

    @property
    def said(self):
        return " ".join(notice.text for notice in self.screen.notices if isinstance(notice, Notice))

    @property
    def blocks(self):
        cards = map(self.screen.context.built, self.screen.cards) if self.screen.context else self.screen.cards
        return list(flatten([*self.screen.rail, *self.screen.headline, *(b for card in cards for b in card.blocks)]))

    def control(self, key):
        return next(block for block in self.blocks if isinstance(block, Control) and block.key == key)

    def listing(self, name):
        return next(block for block in self.blocks if isinstance(block, Listing) and block.id == name)

    def do(self, *changes):
        self.visit = respond(self.workspace, self.state, self.visit.unapplied, [Change(*pair) for pair in changes])
        return self

    def link(self, **changes):
        return "link", self.screen.context.href(changes) if self.screen.context else self.state.changed(changes).address

    def summarise(self, by, of, name=""):
        return self.do(("new-by", [by]), ("new-of", [of]), ("new-name", name), ("add-summary", ""))

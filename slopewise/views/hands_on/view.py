"""Hands-on activities. A new one is a function of the context, and an entry here."""

from collections.abc import Callable
from dataclasses import dataclass

from slopewise.errors import SlopewiseError
from slopewise.views.hands_on.chance import line_up, noise
from slopewise.views.hands_on.line import fit_it_yourself, move_a_point, shrink_the_squares
from slopewise.views.kit.blocks import Card, Group, View
from slopewise.views.kit.context import Context


@dataclass(frozen=True)
class Activity:
    key: str
    title: str
    summary: str
    cards: Callable[[Context], list[Card]]


ACTIVITIES = (
    Activity("line", "Fit it yourself", "Drag a line, and try to beat least squares.", fit_it_yourself),
    Activity("squares", "R² as a picture", "Watch the total sum of squares shrink.", shrink_the_squares),
    Activity("point", "Move a point", "See leverage and influence respond.", move_a_point),
    Activity("noise", "Add noise", "R², adjusted R² and test error part ways.", noise),
    Activity("line-up", "Line-up", "Pick the real residual plot from simulated ones.", line_up),
)


def cards(context: Context) -> list[Card]:
    titles = {activity.key: activity.title for activity in ACTIVITIES}
    chosen = (context.dropdown if context.state.present else context.choice)(
        "activity", "Activity", titles, hide_label=True
    )
    activity = next(activity for activity in ACTIVITIES if activity.key == chosen.value)
    picker = Card("", [Group("toolbar spare", [chosen])], id="activities")
    try:
        return [picker, *activity.cards(context)]
    except SlopewiseError as error:
        return [picker, Card(activity.title, [context.refusal(error)])]


# An activity's plot and its panel work only together, so they share one slide.
VIEW = View("hands-on", "Hands-on", "What happens if I try it myself?", cards, tab=False, slides=lambda cards: [cards])

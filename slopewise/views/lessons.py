"""The list of lessons and hands-on activities."""

import secrets

from slopewise.counting import counted
from slopewise.views.hands_on.view import ACTIVITIES
from slopewise.views.kit.blocks import Card, Group, Text, View
from slopewise.views.kit.context import Context
from slopewise.views.kit.inline import element, quiet, strong
from slopewise.views.shell.lesson import LessonPosition


def _tile(title: str, summary: str, note: str, href: str) -> Text:
    return Text(element("a", strong(title), element("span", summary), quiet(note), href=href), "tile")


def cards(context: Context) -> list[Card]:
    draw = secrets.randbelow(10_000)
    lessons = [
        _tile(
            f"{number}. {lesson.title}",
            lesson.summary,
            counted(len(lesson.steps), "step"),
            LessonPosition(lesson, 1, draw).state(context.state).address,
        )
        for number, lesson in enumerate(context.workspace.lessons.values(), 1)
    ]
    activities = [
        _tile(activity.title, activity.summary, "", context.href(view="hands-on", activity=activity.key, lesson=None))
        for activity in ACTIVITIES
    ]
    return [
        Card("Lessons", [Group("tiles", lessons)], "Each runs on the real dashboard, and the controls stay live"),
        Card("Hands-on", [Group("tiles", activities)], "With the data and the model that you have open"),
    ]


VIEW = View("lessons", "Lessons", "What would I like to learn?", cards, tab=False)

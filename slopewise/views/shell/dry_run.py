"""Go through a lesson before the class does, and refuse it at the first step that would not work."""

from collections.abc import Iterable, Sequence

from slopewise.counting import listed
from slopewise.errors import SlopewiseError, did_you_mean
from slopewise.lessons.keys import ADDRESS_KEYS, is_address_key
from slopewise.state import State
from slopewise.views.kit.blocks import Block, Card, Control, Dropdown, Notice, Several, flatten
from slopewise.views.kit.context import Context
from slopewise.views.kit.staging import is_bar, names_of
from slopewise.views.shell.lesson import SHOWN, LessonPosition, StepText, lesson_blocks
from slopewise.views.shell.rail import rail
from slopewise.views.shell.screen import view_of
from slopewise.views.shell.visible_cards import MOST_CARDS, named_cards
from slopewise.workspace import Workspace


def dry_run_lessons(workspace: Workspace, keys: Iterable[str]) -> None:
    """`keys` name some of the workspace's lessons."""
    for lesson in (workspace.lessons[key] for key in keys):
        for number in range(1, len(lesson.steps) + 1):
            try:
                _dry_run_step(workspace, LessonPosition(lesson, number, draw=1))
            except SlopewiseError as error:
                raise SlopewiseError(f"Step {number} of {lesson.file_name}: {error.message}", span=error.span) from None


def _dry_run_step(workspace: Workspace, position: LessonPosition) -> None:
    """A card or a control may be there only before the reveal, or only after it."""
    step = position.step
    unfound, card_names, control_keys = list(step.cards), set[str](), set[str]()
    for answer in ("", SHOWN) if step.question else ("",):
        context = Context(workspace, position.state(State(), answer))
        cards = context.cards_of(view_of(context))
        named = named_cards(context, position, cards)
        chosen = {id(card): card for found in named.values() for card in found}
        shown = [context.built(card) for card in (chosen.values() or cards)]
        _require_no_refusal(context, shown)
        if len(chosen) > MOST_CARDS:
            raise SlopewiseError(f"It names {len(chosen)} cards, and a step has room for {MOST_CARDS}.")
        blocks = [*rail(context), *_blocks([*shown, *(card for card in cards if isinstance(card, Card))])]
        controls = [block for block in flatten(blocks) if isinstance(block, Control)]
        _require_no_misspelt_option(context, controls)
        unfound = [name for name in unfound if not named[name]]
        card_names.update(name for card in cards if not is_bar(card) for name in names_of(card) if name)
        control_keys.update(control.key for control in controls)
        _require_known("key", [key for key, _ in context.state.items], control_keys)
        lesson_blocks(context, position)
    if unfound:
        hint = did_you_mean(unfound[0], card_names) or f" It has {listed(sorted(card_names))}."
        raise SlopewiseError(f"The view has no card called {unfound[0]}.{hint}")
    _require_known("control", step.controls, control_keys)
    question_text = StepText.of_question(context, position)
    if step.choices and question_text.plain(step.correct) not in map(question_text.plain, step.choices):
        raise SlopewiseError(
            f"The right answer is {question_text.plain(step.correct)}, which is not one of the choices."
        )


def _blocks(cards: Sequence[Card]) -> list[Block]:
    return [block for card in cards for block in flatten([*card.tools, *card.blocks])]


def _require_no_refusal(context: Context, cards: Sequence[Card]) -> None:
    errors = [block.text for block in _blocks(cards) if isinstance(block, Notice) and block.tone == "error"]
    if problems := [*context.complaints, *errors]:
        raise SlopewiseError(problems[0])


def _require_known(kind: str, keys: Iterable[str], on_screen: set[str]) -> None:
    for key in keys:
        if not (is_address_key(key) or key in on_screen):
            raise SlopewiseError(f"There is no {kind} called {key}.{did_you_mean(key, ADDRESS_KEYS | on_screen)}")


def _require_no_misspelt_option(context: Context, controls: Sequence[Control]) -> None:
    """A dropdown silently ignores an unknown value. That suits a column that has left the model, but not a typo."""
    for control in controls:
        if not isinstance(control, Dropdown | Several):
            continue
        for value in set(context.state.all(control.key)) - {*control.options, *context.table.names}:
            if control.key != "data" and (hint := did_you_mean(value, control.options)):
                raise SlopewiseError(f"{control.key} cannot be {value}.{hint}")

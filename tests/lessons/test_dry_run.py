"""A lesson file is checked when the server starts."""

import pytest

import slopewise as sw
from slopewise.cli import main
from slopewise.lessons.keys import is_address_key
from slopewise.state import State
from slopewise.views import VIEWS
from slopewise.views.kit.blocks import Control, flatten
from slopewise.views.kit.context import Context
from slopewise.views.select import view as select
from slopewise.views.shell.dry_run import dry_run_lessons
from slopewise.workspace import Workspace

CARS = 'state = { data = "mtcars", formula = "mpg ~ wt + hp" }\n'
SOUND = CARS + 'text = "a"\n'
ASKS = SOUND + 'question = "b"\nanswer = "c"\n'


def with_keys(keys):
    return f'state = {{ data = "mtcars", {keys} }}\ntext = "a"'


def test_the_bundled_lessons_pass():
    workspace = Workspace()
    dry_run_lessons(workspace, workspace.lessons)


@pytest.mark.parametrize(
    ("step", "says"),
    [
        (CARS + 'text = "{sigmas}"', "Did you mean sigma"),
        (CARS + 'text = "{estimate wtt}"', "Did you mean wt"),
        (CARS + 'text = "{lowest hpp}"', "Did you mean hp"),
        (CARS + 'text = "{aic | mpg ~ wtt}"', "Did you mean wt"),
        (CARS + 'text = "{aic mpg ~ wt}"', "after a bar"),
        (CARS + 'text = "{slope wt at top hp}"', "a slope is written as"),
        (CARS + 'text = "{fault}"', "Only simulated data"),
        (SOUND + 'question = "b"\nanswer = "{rsquared}"', "Did you mean r_squared"),
        (ASKS + 'choices = ["{sise wt}"]\ncorrect = "{sise wt}"', "Did you mean size"),
        (ASKS + 'then = { formula = "mpg ~ wtt" }', "Did you mean wt"),
        (ASKS + 'then = { bnad = "none" }', "no key called bnad. Did you mean band"),
        (SOUND + 'cards = ["model", "residual"]', "no card called residual. Did you mean residuals"),
        (SOUND + 'cards = ["model", "residuals", "qq"]', "room for 2"),
        (SOUND + 'controls = ["bands"]', "no control called bands. Did you mean band"),
        ('state = { data = "mtcar" }\ntext = "a"', "Did you mean mtcars"),
        (with_keys('fromula = "mpg ~ hp"'), "Did you mean formula"),
        (with_keys('view = "chek"'), "Did you mean check"),
        (with_keys('band = "predict"'), "band=predict"),
        (with_keys('view = "facets", by = "cyll"'), "Did you mean cyl"),
        (with_keys('view = "hands-on", activity = "nosie"'), "activity=nosie"),
        (with_keys('view = "hands-on", formula = "mpg ~ 1"'), "needs a numeric predictor"),
        (
            'state = { data = "simulated-fan-{draw}" }\ntext = "a"\nquestion = "b"\nanswer = "c"\n'
            'choices = ["A fan"]\ncorrect = "{fault}"',
            "The right answer is fan",
        ),
    ],
)
def test_a_slip_is_refused_with_its_file_and_step(own, step, says):
    with pytest.raises(sw.SlopewiseError, match=rf"^Step 2 of own\.toml: .*{says}"):
        dry_run_lessons(own(SOUND, step), ["own"])


def test_what_was_copied_from_an_address_passes(own, bundled):
    steps = [
        with_keys('view = "check", band = "none", degree = 3, "at.wt" = 3'),
        with_keys('formula = "mpg ~ wt + hp", x = "disp"'),
        ASKS + 'then = { view = "check" }\ncards = ["model", "checks"]\ncontrols = ["band", "order"]',
        'state = { data = "survey", formula = "mpg ~ wt" }\ntext = "{size wt}"',
    ]
    dry_run_lessons(own(*steps, survey=bundled("mtcars")), ["own"])


def test_a_card_keeps_its_name_on_a_table_where_it_comes_late(own, monkeypatch):
    monkeypatch.setattr(select, "_QUICK_WORK", 0)
    dry_run_lessons(own(with_keys('view = "select"') + '\ncards = ["selection"]'), ["own"])


@pytest.mark.parametrize("view", VIEWS, ids=lambda view: view.key)
def test_the_key_of_every_control_may_be_copied(view):
    context = Context(Workspace(), State.of({"data": "mpg", "formula": "log(hwy) ~ displ + cty + drv"}))
    cards = map(context.built, context.cards_of(view))
    blocks = [block for card in cards for block in flatten([*card.tools, *card.blocks])]
    # These edit the address under another key.
    edits = ("at:", "add-")
    keys = [block.key for block in blocks if isinstance(block, Control) and not block.key.startswith(edits)]
    assert [key for key in keys if not is_address_key(key)] == []


def test_the_server_does_not_start(own, tmp_path, capsys, monkeypatch):
    monkeypatch.setenv("SLOPEWISE_DATA_FOLDER", str(tmp_path / "store"))
    own(SOUND, 'state = { data = "mtcar" }\ntext = "a"')
    assert main(["serve", str(tmp_path / "own.toml"), "--no-browser", "--port", "0"]) == 1
    assert "Step 2 of own.toml: There is no data set called mtcar" in capsys.readouterr().err

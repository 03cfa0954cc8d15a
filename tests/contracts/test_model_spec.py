"""Each option of a model is an argument, a key of the address, an option of the command and a change of a refit."""

import inspect
import json

import pytest

import slopewise as sw
from slopewise.cli import main
from slopewise.state import State
from slopewise.stats.model.spec import DEFAULTS, OPTIONS, ModelSpec
from slopewise.views.kit.context import Context
from slopewise.workspace import Workspace

# A new option needs a value here that changes the fit of mpg ~ wt on mtcars.
EXAMPLES = {"where": "hp < 200", "weights": "qsec", "cluster": "carb", "se": "HC3"}


@pytest.mark.parametrize("name", OPTIONS)
def test_an_option_means_the_same_in_every_spelling(name, bundled, capsys):
    option, cars = {name: EXAMPLES[name]}, bundled("mtcars")
    plain, expected = sw.fit("mpg ~ wt", cars), sw.fit("mpg ~ wt", cars, **option).tidy()
    assert not plain.tidy().equals(expected)
    assert name in inspect.signature(sw.explore).parameters
    assert plain.refit(**option).tidy().equals(expected)
    assert plain.refit(**option).refit(formula="mpg ~ hp").refit(formula="mpg ~ wt").tidy().equals(expected)
    assert Context(Workspace(), State.of({"data": "mtcars"} | option)).fit.tidy().equals(expected)
    assert main(["fit", "mtcars", "mpg ~ wt", f"--{name}", EXAMPLES[name], "--json"]) == 0
    assert json.loads(capsys.readouterr().out)["tidy"] == expected.to_dict("records")


@pytest.mark.parametrize("name", OPTIONS)
@pytest.mark.parametrize("formula", ["y ~ x", "y ~ `a;se=HC3`", 'y ~ I(g == "a;b")'])
def test_a_pin_keeps_its_own_options_and_a_bare_formula_keeps_none(name, formula):
    own, page = ModelSpec.of(formula, **{name: EXAMPLES[name]}), ModelSpec("z ~ 1")
    assert page.as_pinned(own.pin) == (own if OPTIONS[name].pinned else ModelSpec(formula))
    assert getattr(own.as_pinned(page.pin), name) == (DEFAULTS[name] if OPTIONS[name].pinned else EXAMPLES[name])
    assert own.as_pinned(formula) == own

"""What every entry of BASES promises."""

import runpy
import subprocess

import numpy as np
import pandas as pd
import pytest

import slopewise as sw
from slopewise.export.scripts import python_code, r_code
from slopewise.formula.bases import BASES
from slopewise.formula.functions import bind
from slopewise.formula.parser import parse
from slopewise.formula.picks import Pick, recognise
from slopewise.formula.spellings import canonical
from slopewise.formula.tree import Literal
from slopewise.tables.evaluate import Evaluator
from slopewise.tables.values import Category, Numbers
from tests.export.test_scripts import needs_r

pytestmark = pytest.mark.parametrize("basis", BASES.values(), ids=BASES)
X = np.random.default_rng(0).lognormal(size=60)
GAPPY = np.where(np.arange(60) % 7 == 3, np.nan, X)


def usual_call(basis):
    return parse(f"{basis.name}(x{', 3' if basis.size_parameter else ''})")


def on(x, learnt=()):
    return Evaluator(lambda *_: Numbers(x), dict(learnt))


def learnt_from(x, node):
    evaluator = on(x)
    evaluator.value(node)
    return evaluator.learnt[node]


def columns(node, evaluator):
    """(n, k), with a category's levels as their numbers from 1."""
    value = evaluator.value(node)
    values = np.where(value.missing, np.nan, value.codes + 1) if isinstance(value, Category) else value.values
    return np.atleast_2d(values).T


def span(node, evaluator):
    value = evaluator.value(node)
    own = np.eye(len(value.levels))[value.codes] if isinstance(value, Category) else columns(node, evaluator)
    return np.column_stack([np.ones(len(own)), own])


def same_span(a, b):
    return len({np.linalg.matrix_rank(matrix, tol=1e-8) for matrix in (a, b, np.hstack([a, b]))}) == 1


def test_new_rows_get_what_was_learnt(basis):
    node = usual_call(basis)
    few = columns(node, on(X[:2], {node: learnt_from(X, node)}))
    np.testing.assert_allclose(few, columns(node, on(X))[:2])
    assert few.shape == (2, learnt_from(X, node).width)


def test_a_gap_stays_a_gap_and_teaches_nothing(basis):
    node = usual_call(basis)
    assert learnt_from(GAPPY, node) == learnt_from(X[~np.isnan(GAPPY)], node)
    assert (np.isnan(columns(node, on(GAPPY))) == np.isnan(GAPPY)[:, None]).all()


def test_too_few_values_are_refused(basis):
    node = usual_call(basis)
    needed = learnt_from(X, node).distinct_needed
    assert np.isfinite(columns(node, on(np.repeat(X[:needed], 3)))).all()
    with pytest.raises(sw.SlopewiseError, match=f"needs {needed} different values"):
        on(np.repeat(X[: needed - 1], 3)).value(node)


def test_it_says_truly_whether_learning_changes_the_model(basis):
    node = usual_call(basis)
    whole, part = (span(node, on(X, {node: learnt_from(x, node).open_ended()})) for x in (X, np.sort(X)[:30]))
    assert same_span(whole, part) != basis.changes_model


def test_an_open_ended_one_covers_every_number_and_changes_no_training_row(basis):
    node = usual_call(basis)
    learnt = {node: learnt_from(X, node).open_ended()}
    assert np.isfinite(columns(node, on(np.array([-1e3, 1e3]), learnt))).all()
    np.testing.assert_array_equal(columns(node, on(X, learnt)), columns(node, on(X)))


def test_its_shape_is_as_it_says(basis):
    node = usual_call(basis)
    learnt = learnt_from(X, node)
    assert same_span(span(node, on(X)), span(parse("x"), on(X))) == (basis.shape == "line")
    assert isinstance(on(X).value(node), Category) == (basis.shape == "steps")
    assert bool(learnt.centre_and_spread) == (basis.shape == "line")
    if learnt.centre_and_spread:
        centre, spread = learnt.centre_and_spread
        np.testing.assert_allclose(columns(node, on(X))[:, 0], (X - centre) / spread)


def test_its_sizes_nest_if_it_says_so(basis):
    if basis.nesting:
        for spelling in (basis.nesting.spelling, basis.nesting.uncentred):
            line, small, large = (span(parse(spelling.format("x", size)), on(X)) for size in (1, 2, 4))
            np.testing.assert_allclose(small, large[:, :3])
            assert same_span(line, span(parse("x"), on(X)))
    elif basis.size_parameter:
        small, large = (span(parse(f"{basis.name}(x, {size})"), on(X)) for size in (2, 3))
        assert not same_span(small, large[:, : small.shape[1]])


def test_its_defaults_change_nothing(basis):
    node = usual_call(basis)
    defaults = "".join(f", {name} = {Literal(value)}" for name, value in basis.defaults.items())
    spelt_out = parse(f"{str(node)[:-1]}{defaults})")
    assert canonical(spelt_out) == node
    assert learnt_from(X, spelt_out) == learnt_from(X, node)
    for switch in basis.switches:
        assert bind(parse(f"{str(node)[:-1]}, {switch} = F)"))[switch] == Literal(False)


def test_the_picker_writes_it_and_reads_it_back(basis):
    pick = Pick("x").in_form(basis.form.key)
    assert pick.variables[0].function == basis.name
    assert recognise(list(pick.variables)) == pick


def test_its_python_spelling_gives_the_same_columns(basis, tmp_path):
    node, python = usual_call(basis), python_code.Python(on(GAPPY), set())
    code = f"{python.code(node)}{'.cat.codes.replace(-1, np.nan) + 1' * (basis.shape == 'steps')}"
    helpers = [python_code.helper_sources()[name] for name in python.helpers]
    (tmp_path / "basis.py").write_text("\n".join([*helpers, f"found = pd.DataFrame({code})"]))
    found = runpy.run_path(str(tmp_path / "basis.py"), {"np": np, "pd": pd, "data": pd.DataFrame({"x": GAPPY})})
    np.testing.assert_allclose(found["found"], columns(node, on(GAPPY)), atol=1e-10)


@needs_r
def test_its_r_spelling_gives_the_same_columns(basis):
    node, r = usual_call(basis), r_code.R(on(GAPPY), set())
    lines = ['x <- scan("stdin", quiet = TRUE)', f'cat(sprintf("%.17g", as.numeric({r.code(node)})))']
    script = "\n".join([*(r_code.helper_sources()[name] for name in r.helpers), *lines])
    given = " ".join(map(str, GAPPY)).replace("nan", "NA")
    printed = subprocess.run(["Rscript", "-e", script], input=given, capture_output=True, text=True, check=True).stdout
    found = np.array(printed.replace("NA", "nan").split(), float)
    np.testing.assert_allclose(found, columns(node, on(GAPPY)).T.ravel(), atol=1e-10)

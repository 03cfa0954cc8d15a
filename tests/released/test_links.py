"""Links, download addresses and lesson files of the released version keep working. Never edit one to make it pass."""

import io
import json
import zipfile

import pandas as pd
import pytest

import slopewise as sw
from slopewise.server.app import create_app
from slopewise.server.settings import Settings
from slopewise.state import State
from slopewise.views.kit.blocks import Control, Listing, Notice, flatten
from slopewise.views.shell.dry_run import dry_run_lessons
from slopewise.views.shell.screen import open_screen
from slopewise.workspace import Workspace

WORKSPACE = Workspace()
CARS = "?data=mtcars&formula=mpg+~+wt+*+hp"
# coef(lm(mpg ~ wt * hp, mtcars))
R_ESTIMATES = [49.80842343, -8.21662430, -0.12010209, 0.02784815]
MPG = "?data=mpg&formula=log(hwy)+~+displ+%2B+cty+%2B+drv"
BUNDLED = "mpg mtcars anscombe datasaurus iris penguins diamonds hsb2 mariokart gapminder films"
SIMULATED = "sound curve fan groups outlier quiz1 quiz2 quiz3 quiz4 quiz5"
VIEWS = "fit check facets overfitting compare select predict data hands-on lessons"
LESSONS = (
    "least-squares reading-output same-numbers residuals transformations categories interaction overfitting choosing"
)
# By view, options that its controls have to show.
OPTIONS = {
    "fit": ["x=cty&colour=drv&scale=model&band=prediction&segments=1&adjust=1", "scale=own&band=none"],
    "check": ["predictor=drv&coefficient=drvr&unused=class&order=year"],
    "facets": ["by=class&show=residuals"],
    "overfitting": ["vary=cty&degree=3&train=50", "split=range&upto=4"],
    "select": [
        *(f"direction={direction}" for direction in ("forward", "backward", "both", "all")),
        *(f"criterion={criterion}" for criterion in ("adj_r_squared", "aic", "bic", "cv")),
        "candidate=displ&candidate=cyl&keep=cyl",
    ],
    "predict": ["at.cty=20&over=displ&to.displ=9&by=drv"],
    "data": ["add=summarise&new-function=mean&new-by=drv&new-of=hwy", "add=top&new-column=class&new-count=3"],
    "hands-on": [*(f"activity={key}" for key in ("line", "squares", "point", "line-up")), "activity=noise&noise=5"],
}
OTHER_LINKS = [
    "",
    *(f"?data={name}" for name in BUNDLED.split()),
    *(f"?data=simulated-{kind}-7" for kind in SIMULATED.split()),
    f"{CARS}&present=1&slide=2&theme=dark",
    f"{CARS}&searched=1&theme=light",
    f"{CARS}&view=data&sort=hp&descending=1&page=2",
    f"{CARS}&view=hands-on&line=50,-5",
    f"{CARS}&view=hands-on&activity=point&point=3,6,30",
    f"{CARS}&view=hands-on&activity=line-up&seed=4&guess=3",
]


def opened(address, workspace=WORKSPACE):
    """The screen and its blocks, with nothing refused and nothing in the address complained of."""
    screen = open_screen(workspace, State.from_address(address))
    assert not screen.refused, screen.notices
    cards = [screen.context.built(card) for card in screen.cards]
    blocks = list(flatten([*screen.rail, *(block for card in cards for block in (*card.tools, *card.blocks))]))
    assert cards
    assert not [block.text for block in blocks if isinstance(block, Notice) and block.refuses]
    assert not screen.context.complaints
    return screen, blocks


@pytest.mark.parametrize("address", OTHER_LINKS)
def test_a_link_opens(address):
    screen, _ = opened(address)
    assert set(State.from_address(address).items) <= set(screen.state.items)


@pytest.mark.parametrize("view", VIEWS.split())
def test_a_link_opens_its_view_of_its_model(view):
    screen, _ = opened(f"{CARS}&view={view}")
    assert f"view-{view}" in screen.css_classes
    assert screen.context.fit.tidy()["estimate"].tolist() == pytest.approx(R_ESTIMATES)


@pytest.mark.parametrize(("view", "options"), [(view, each) for view in OPTIONS for each in OPTIONS[view]])
def test_a_link_sets_the_controls_of_its_view(view, options):
    _, blocks = opened(f"{MPG}&view={view}&{options}")
    shown = {block.key: block.value for block in blocks if isinstance(block, Control)}
    for key, values in State.from_address(options).items:
        if isinstance(shown[key], str):
            assert (shown[key],) == values, key
        elif isinstance(shown[key], int | float):
            assert shown[key] == float(*values), key
        else:
            assert set(shown[key]) == set(values), key


@pytest.mark.parametrize(
    ("keys", "rows"),
    [
        ("where=cyl+>+4", 21),
        ("exclude=3,7-12&mark=1-2", 25),
        ("step=filter(hp+<+300)&step=top(cyl,+2)", 24),
        ("step=compute(rate+%3D+hp+/+wt)&where=rate+>+60", 6),
        ("step=summarise(mpg+%3D+mean(mpg),+wt+%3D+median(wt),+hp+%3D+sum(hp),+by+%3D+c(cyl,+am))", 6),
        ("read.kind.cyl=category&where=cyl+%3D%3D+%226%22", 7),
    ],
)
def test_a_link_chooses_the_same_rows(keys, rows):
    assert opened(f"{CARS}&{keys}")[0].context.fit.nobs == rows


def test_a_pin_that_is_only_a_formula_takes_the_pages_weights():
    screen, blocks = opened(f"{CARS}&weights=gear&se=HC3&view=compare&pin=mpg+~+wt")
    page, table = screen.context.fit, sw.load("mtcars")
    assert page.tidy().equals(sw.fit("mpg ~ wt * hp", table, weights="gear", se="HC3").tidy())
    sigma = sw.fit("mpg ~ wt", table, weights="gear").glance()["sigma"]
    assert f"{sigma:.2f}" in next(block for block in blocks if isinstance(block, Listing)).rows[0]


@pytest.mark.parametrize("lesson", LESSONS.split())
def test_a_link_opens_a_bundled_lesson(lesson):
    assert opened(f"?lesson={lesson}")[0].lesson


LESSON_FILE = """
title = "Week 1"
summary = "A first line."

[[step]]
state = { data = "mtcars", formula = "mpg ~ wt" }
cards = ["model", "residuals"]
text = "Each extra 1,000 lb goes with {size wt} mpg less."
question = "Would a curve do better?"
choices = ["Yes", "No"]
correct = "Yes"
then = { formula = "mpg ~ wt + I(wt^2)" }
answer = "Sigma falls from {sigma | mpg ~ wt} to {sigma}."

[[step]]
state = { data = "mtcars", formula = "log(mpg) ~ wt * hp", scale = "model" }
controls = ["scale", "band"]
text = '''{estimate wt} {std_error wt} {low wt} {high wt} {t wt} {p wt} {r_squared} {explained} {adj_r_squared} {f}
{aic} {bic} {rss} {tss} {rows} {lowest wt} {highest wt}
{change wt plus 1} {change wt times 2} {slope wt at lowest hp}'''

[[step]]
state = { data = "simulated-fan-{draw}" }
text = "{fault}"
"""
CARDS = {
    'view = "fit"': "model findings residuals histogram qq estimates words equation statistics",
    'view = "facets"': "facets side-by-side",
    'view = "overfitting", degree = 7, split = "range", upto = 3.3': "trial errors verdict",
    'view = "compare", pin = ["mpg ~ hp"]': "comparison",
    'view = "select", candidate = ["wt", "hp"]': "selection survival",
    'view = "hands-on", activity = "line"': "sandbox",
    'view = "hands-on", activity = "noise"': "noise-fit noise-error",
    'view = "hands-on", activity = "line-up", seed = "{draw}"': "line-up",
}


def test_a_lesson_file_with_every_key_figure_and_card_works(tmp_path):
    steps = (
        f'[[step]]\nstate = {{ data = "mtcars", formula = "mpg ~ wt", {keys} }}\ncards = ["{card}"]\ntext = "Look."\n'
        for keys, cards in CARDS.items()
        for card in cards.split()
    )
    (tmp_path / "week1.toml").write_text(LESSON_FILE + "".join(steps))
    workspace = Workspace(lesson_files=[tmp_path / "week1.toml"])
    dry_run_lessons(workspace, ["week1"])
    assert "5.34 mpg less" in str(opened("?lesson=week1", workspace)[0].lesson)


@pytest.fixture(scope="module")
def client(tmp_path_factory):
    return create_app(Settings(tmp_path_factory.mktemp("store"), require_key=False)).server.test_client()


def downloaded(client, name, keys=""):
    response = client.get(f"/download/{name}{CARS}{keys}")
    assert response.status_code == 200, response.text
    return io.BytesIO(response.data)


@pytest.mark.parametrize("ending", ["csv", "xlsx"])
def test_tables_download(client, ending):
    read = pd.read_csv if ending == "csv" else lambda file: pd.read_excel(file, engine="openpyxl")
    assert read(downloaded(client, f"coefficients.{ending}"))["estimate"].tolist() == pytest.approx(R_ESTIMATES)
    assert read(downloaded(client, f"rows.{ending}"))["hat"].sum() == pytest.approx(4)


@pytest.mark.parametrize(("name", "script"), [("analysis-python.zip", "analysis.py"), ("analysis-r.zip", "analysis.R")])
def test_scripts_download(client, name, script):
    assert {script, "analysis-data.csv"} <= set(zipfile.ZipFile(downloaded(client, name)).namelist())


def test_the_report_the_menu_and_a_slide_download(client):
    assert b"49.8" in downloaded(client, "report.html").read()
    assert b"download/coefficients.csv" in downloaded(client, "menu.html").read()
    assert json.load(downloaded(client, "slide.json", "&chart=model"))["data"]


def test_predictions_download_for_an_upload(client):
    upload = client.post("/upload?name=new.csv", data=b"wt,hp\n3,100\n2,150\n").json["id"]
    predicted = pd.read_csv(downloaded(client, "predictions.csv", f"&new={upload}"))
    assert predicted["fit"][0] == pytest.approx(pd.Series(R_ESTIMATES) @ [1, 3, 100, 300])


def test_health_answers(client):
    assert client.get("/health").json == {"status": "ok"}

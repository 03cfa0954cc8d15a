"""Every sentence about a generated model is read back, and held against the referee's own fit."""

import re
from collections import Counter
from functools import cache

import numpy as np
import pytest

import slopewise as sw
from tests.explain.referee import LEVELS, STRUCTURES, Referee, columns_of

SEEDS = range(6 * len(STRUCTURES))
NUMBER = r"−?\d[\d,]*(?:\.\d+)?(?<!,)"
ITEM = re.compile(
    rf"(?:(?P<level>\w) (?:goes )?with )?(?P<size>{NUMBER})(?P<relative>%?) (?P<way>higher|lower)(?: typical)?(?: y)?"
    r"(?P<where>[^()]*) \((?:95% interval )?(?P<interval>[^()]*)\)"
)


def value(text):
    return text if text.isalpha() else float(text.replace(",", "").replace("−", "-"))


def settings(text):
    return {name: value(written) for name, written in re.findall(rf"\b([ghxz]) = ({NUMBER}|\w)", text)}


def names(text):
    return re.split(", | or | and ", text)


def assert_rounds_to(text, expected):
    places = len(text.partition(".")[2])
    assert abs(value(text) - expected) <= 0.5 * 10**-places + 1e-4 * abs(expected), (text, expected)


class Reader:
    """One method for each kind of claim. A sentence that none of them can read fails the test."""

    def __init__(self, referee, fit):
        self.referee, self.fit, self.checked, self.subjects = referee, fit, Counter(), set()

    def read(self, sentence):
        for pattern, check in CLAIMS.items():
            if match := re.fullmatch(pattern, sentence):
                check(self, *match.groups())
                self.checked[check.__name__] += 1
                return
        pytest.fail(f"No check for: {sentence}")

    def items(self, subject, opening, listing):
        """Each figure in a list, with the values at which it is said to hold."""
        listing, _, near = listing.partition(", all near ")
        self.subject, self.held = subject, settings(opening) | settings(near)
        self.subjects.add(subject)
        self.partner = subject
        assert re.fullmatch("(,|and| )*", ITEM.sub("", listing)), listing
        for item in ITEM.finditer(listing):
            own = {}
            if first := re.match(rf" (?:for|at) (?:(\w) = )?({NUMBER}|\w)", item["where"]):
                self.partner = first[1] or self.partner
                own = {self.partner: value(first[2])}
            yield item, self.held | own | settings(item["where"])

    def figure(self, item, start, end, times=1):
        assert self.referee.has_data(start), start
        assert self.referee.has_data(end), end
        self.change = size, low, high = self.referee.change(start, end, times, bool(item["relative"]))
        assert item["way"] == ("lower" if size < 0 else "higher")
        assert ("lower to" in item["interval"]) == (low < 0 < high)
        ends = (-low, high) if low < 0 < high else sorted(np.abs([low, high]))
        for text, expected in zip(
            re.findall(NUMBER, item["size"] + " " + item["interval"]), (abs(size), *ends), strict=True
        ):
            assert_rounds_to(text, expected)

    def slope(self, opening, step, name, listing):
        for item, place in self.items(name, opening, listing):
            at = self.referee.random.choice(self.values_at(name, place)) if name not in place else place[name]
            nudge = 1e-5
            self.figure(item, place | {name: at - nudge}, place | {name: at + nudge}, value(step) / (2 * nudge))

    def ratio(self, opening, step, name, listing):
        for item, place in self.items(name, opening, listing):
            own = self.values_at(name, place)
            times = np.log(2 if step == "doubling of" else 1.1) / np.log(own.max() / own.min())
            self.figure(item, place | {name: own.min()}, place | {name: own.max()}, times)

    def values_at(self, name, place):
        table = self.referee.table
        for group in LEVELS.keys() & place.keys():
            table = table[table[group] == place[group]]
        return table[name].to_numpy()

    def jump(self, opening, name, listing):
        for item, place in self.items(name, opening, listing):
            self.figure(item, place | {name: place[name] - 1e-9}, place | {name: place[name] + 1e-9})

    def difference(self, opening, name, baseline, listing):
        self.baseline = baseline
        for item, place in self.items(name, opening, listing):
            self.level = item["level"] or self.level
            self.figure(item, place | {name: baseline}, place | {name: self.level})

    def direction(self):
        assert self.change[1] < 0 < self.change[2]

    def interaction(self, verdict, partner, sign, written):
        p = self.referee.interaction_p({self.subject, partner})
        assert ("settle" in verdict) == (p >= 0.05)
        if sign == "<":
            assert p < value(written)
        else:
            assert_rounds_to(written, p)

    def turn(self, way, written):
        own = self.values_at(self.subject, self.held)
        grid = np.linspace(own.min(), own.max(), 2001)
        rows = self.referee.rows(*(self.held | {self.subject: at} for at in grid))
        heights = self.referee.back(rows @ self.referee.fitted.params) * (1 if way == "highest" else -1)
        assert value(written) == pytest.approx(grid[heights.argmax()], abs=0.06)

    def absent(self, levels):
        assert not any(self.referee.has_data(self.held | {self.subject: level}) for level in names(levels))

    def lacking(self, levels):
        """The two groups do not meet there: one has no rows, or they lie apart in a number."""
        for level in names(levels):
            sides = [{self.partner: level, self.subject: side} for side in (self.baseline, self.level)]
            assert self.lie_apart(sides, self.referee.predictors - {self.partner, self.subject})

    def lie_apart(self, sides, others):
        def apart(first, second):
            if not (len(first) and len(second)):
                return True
            if isinstance(first[0], str):
                return not set(first) & set(second)
            return first.max() < second.min() or second.max() < first.min()

        return any(apart(*(self.values_at(name, side) for side in sides)) for name in others or ["w"])

    def unmatched(self, other, baseline, levels):
        for level in names(levels):
            assert self.lie_apart([{self.subject: baseline}, {self.subject: level}], [other])

    def incomparable(self, name, others):
        self.subjects.add(name)
        first, *rest = LEVELS[name]
        assert all(self.lie_apart([{name: first}, {name: level}], names(others)) for level in rest)

    def count(self, which, written):
        def sizes(level):
            for group in LEVELS[self.partner]:
                sides = [{self.partner: group, self.subject: side} for side in (self.baseline, level)]
                if all(map(self.referee.has_data, sides)):
                    relative = "log" in self.referee.response
                    yield 0 if which == "one" else abs(self.referee.change(*sides, relative=relative)[0])

        largest = {level: max(sizes(level), default=-1) for level in LEVELS[self.subject] if level != self.baseline}
        assert int(written) == sum(size >= 0 for size in largest.values())
        assert largest[self.level] == max(largest.values())

    def tangled(self, name):
        """Without it, the model can fit just as much."""
        self.subjects.add(name)
        others = [term for term in self.referee.terms if name not in columns_of(term)]
        assert self.referee.fit(others).df_resid == self.referee.fitted.df_resid

    def intercept_at(self, place):
        self.origin = settings(place)
        estimates = self.fit.tidy()["estimate"]
        assert self.origin.keys() == self.referee.predictors
        if not estimates.isna().any():
            assert (self.referee.rows(self.origin) @ self.referee.fitted.params)[0] == pytest.approx(estimates[0])

    def outside(self):
        assert not self.referee.has_data(self.origin)

    def intercept(self, place, *written):
        self.intercept_at(place)
        assert self.referee.has_data(self.origin)
        middle, *ends = self.referee.back(self.referee.estimate(self.referee.rows(self.origin)[0]))
        for text, expected in zip(written, (middle, *sorted(ends)), strict=True):
            assert_rounds_to(text, expected)

    def bare_intercept(self):
        """True of any model, so it is said only where no row could have every term at zero."""
        assert not all(
            variable in ("x", "z", "g", "h") and len(term) == 1 for term in self.referee.terms for variable in term
        )

    def explained(self, written, weighted, subject):
        assert bool(weighted) == bool(self.referee.weights)
        assert subject == (
            "y" if self.referee.response == "I(y/10)" else re.sub(r"^I\((.*)\)", r"\1", self.referee.response)
        )
        assert_rounds_to(written, 100 * self.referee.fitted.rsquared)

    def miss(self, written):
        misses = self.referee.table["y"] - self.referee.back(self.referee.fitted.fittedvalues)
        assert_rounds_to(written, misses.abs().median())


CLAIMS = {
    rf"(.*)[Ee]ach rise of ({NUMBER}) in (\w) goes with (.*)": Reader.slope,
    r"(.*)[Ee]ach (doubling of|10% rise in) (\w) goes with (.*)": Reader.ratio,
    r"(.*)[Aa]s (\w) rises, the model jumps to (.*)": Reader.jump,
    r"(.*)[Cc]ompared with (\w) = (\w), (.*)": Reader.difference,
    r"The data do not settle the direction": Reader.direction,
    r".*(settle.* depends|dependence) on (\w) (?:is beyond chance )?\(F test .*, p ([<=]) (.*)\)": Reader.interaction,
    r"The curve is (highest|lowest) near (.*)": Reader.turn,
    r"There are no data there for (.*)": Reader.absent,
    r"The data give no such reading for (.*)": Reader.lacking,
    r"In (\w), (\w) does not overlap (.*), so th.* on the model's form alone": Reader.unmatched,
    r"The groups of (\w) overlap too little in (.*) to be compared": Reader.incomparable,
    r"That is (one|the largest) of (\d) differences": Reader.count,
    r"The data cannot tell ([ghxz]) apart from the other terms, so it has no reading": Reader.tangled,
    r"The intercept is the prediction at (.*)": Reader.intercept_at,
    r"That is outside the data, so it only anchors the model": Reader.outside,
    r"The intercept gives the predicted .*y at (.*): (.*) \(95% interval (.*) to (.*)\)": Reader.intercept,
    r"The intercept is the value with every term at zero, so it only sets the model's height": Reader.bare_intercept,
    r"The model accounts for (.*)% of the (weighted )?variation in (.*)": Reader.explained,
    r"It typically misses one row by (.*) \(the median miss.*\)": Reader.miss,
}  # fmt: skip


@cache
def read_back(seed):
    referee = Referee(seed)
    fit = sw.fit(referee.formula, referee.table, weights=referee.weights)
    assert np.allclose(fit.fitted, referee.fitted.fittedvalues), "The referee fitted another model."
    reader = Reader(referee, fit)
    for paragraph in sw.explain(fit):
        print(referee.formula, "|", paragraph)
        for sentence in paragraph.removesuffix(".").split(". "):
            reader.read(sentence)
    return reader


@pytest.mark.parametrize("seed", SEEDS)
def test_each_claim_holds_and_each_predictor_and_jump_is_told(seed):
    reader = read_back(seed)
    assert reader.subjects == reader.referee.predictors
    if re.search(r"> 5|cut", reader.referee.formula) and "g" not in reader.referee.predictors:
        assert reader.checked["jump"]


def test_most_predictors_get_figures_and_every_kind_of_claim_is_met():
    readers = [read_back(seed) for seed in SEEDS]
    checked = sum((reader.checked for reader in readers), Counter())
    print(checked)
    predictors = sum(len(reader.subjects) for reader in readers)
    assert checked["incomparable"] + checked["tangled"] < 0.1 * predictors
    assert {check.__name__ for check in CLAIMS.values()} - {"tangled"} <= checked.keys()

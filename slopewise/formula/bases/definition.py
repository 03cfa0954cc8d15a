"""What the rest of the program may ask about a function that learns from data."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass
from types import MappingProxyType
from typing import ClassVar, Literal, Protocol, Self

import numpy as np

from slopewise.formula.code import Code, Script
from slopewise.formula.form import Form
from slopewise.formula.tree import Node

type Arguments = Mapping[str, Node]
"""A call's arguments, by parameter name."""
type Shape = Literal["line", "curve", "steps"]


class Constants(Protocol):
    """Reads the arguments that may not depend on a column. Each method refuses anything else, and says why."""

    def setting(self, node: Node) -> bool | float: ...

    def switch(self, node: Node | None, default: bool) -> bool: ...

    def whole(self, node: Node, low: int, high: int) -> int: ...

    def fixed_numbers(self, node: Node) -> list[float]: ...

    def texts(self, node: Node) -> list[str]: ...


@dataclass(frozen=True)
class Nesting:
    """Each size is the first columns of the next, and size 1 is a line. The spellings take `x` and the size."""

    spelling: str
    uncentred: str
    """For a model that lacks the term's margins, where centring would change the fit."""


class Learnt:
    """What a call took from the fitted rows, and applies unchanged to new ones. Equal ones give equal columns."""

    changes_model: ClassVar[bool] = True
    """Whether learning from other rows changes the span of the columns and an intercept, as knots and breaks do.

    If so, cross-validation learns it afresh in each fold.
    """

    @property
    def centre_and_spread(self) -> tuple[float, float] | None:
        """Where the result is (x − centre) / spread."""
        return None

    def open_ended(self) -> Self:
        """With a value for every x, so that a held-out row beyond the training range still gets a prediction."""
        return self


class Basis(Learnt, ABC):
    """A function of one number, `x`. The class is the function, and an instance is one call: a frozen dataclass."""

    name: ClassVar[str]
    signature: ClassVar[tuple[str, ...]]
    """The parameters, in R's order. Those with a ? may be left out."""
    defaults: ClassVar[Mapping[str, bool | float]] = MappingProxyType({})
    """An argument at its default is no part of the canonical spelling."""
    switches: ClassVar[tuple[str, ...]] = ()
    """The parameters for which T and F mean TRUE and FALSE."""
    size_parameter: ClassVar[str] = ""
    """The one that is written without its name, such as a degree."""
    shape: ClassVar[Shape] = "curve"
    nesting: ClassVar[Nesting | None] = None
    form: ClassVar[Form | None] = None
    """Its entry in a predictor's picker."""
    python_helpers: ClassVar[Mapping[str, str]] = MappingProxyType({})
    """The source of each function that its spelling may ask a script to define."""
    r_helpers: ClassVar[Mapping[str, str]] = MappingProxyType({})

    @classmethod
    @abstractmethod
    def read(cls, arguments: Arguments, constants: Constants) -> Self:
        """The call's settings, checked, with nothing learnt yet."""

    @classmethod
    def simplest(cls, arguments: Arguments) -> tuple[str, Arguments]:
        """The function and arguments of the canonical spelling, given those that are not at their defaults."""
        return cls.name, arguments

    @property
    @abstractmethod
    def distinct_needed(self) -> int:
        """How many different values `learn` needs. 0 where the arguments leave nothing to learn."""

    @abstractmethod
    def learn(self, x: np.ndarray) -> Self:
        """`x` is (n,), with no gaps."""

    @abstractmethod
    def apply(self, x: np.ndarray) -> np.ndarray:
        """(n,) or (width, n), with NaN for a gap. Where there are `levels`, their indices, with −1 for a gap."""

    @property
    def width(self) -> int:
        return 1

    @property
    def levels(self) -> tuple[str, ...]:
        """Empty where the result is numeric."""
        return ()

    def why_undefined(self, x: Node) -> tuple[str, str]:
        """Why `apply` made a gap of a known `x`, and a filter that keeps the other rows, if `is.finite` will not do."""
        return "the result is not a finite number", ""

    @abstractmethod
    def python(self, arguments: Arguments, script: Script) -> Code:
        """A pandas Series or, for a width above 1, a DataFrame whose columns are numbered from 1."""

    @abstractmethod
    def r(self, arguments: Arguments, script: Script) -> Code: ...


@dataclass(frozen=True)
class Levels(Learnt):
    """The levels that the labels of `factor(x, labels = ...)` stand for, in order."""

    changes_model = False

    names: tuple[str, ...]

"""R's `poly`: orthogonal polynomials or, with `raw`, plain powers."""

from dataclasses import dataclass, replace
from types import MappingProxyType
from typing import ClassVar, Self

import numpy as np

from slopewise.formula.bases.definition import Arguments, Basis, Constants, Nesting
from slopewise.formula.bases.moments import mean, norm
from slopewise.formula.code import Code, Script
from slopewise.formula.form import Form
from slopewise.formula.tree import Node

MAX_DEGREE = 25
_PYTHON = '''def poly(x, degree):
    """Orthogonal polynomials, as R's poly() makes them."""
    known = x.dropna()
    q, r = np.linalg.qr(np.vander((known - known.mean()) / known.std(), degree + 1, increasing=True))
    return pd.DataFrame(q * np.sign(np.diag(r)), known.index).drop(columns=0).reindex(x.index)'''
_PYTHON_RAW = "def powers(x, degree):\n    return pd.DataFrame({k: x**k for k in range(1, degree + 1)})"
_R_WITH_GAPS = """# R's own poly() refuses missing values. This one learns from the others.
poly <- function(x, degree, raw = FALSE) {
  stats::poly(x[!is.na(x)], degree, raw = raw)[ifelse(is.na(x), NA, cumsum(!is.na(x))), ]
}"""
_CACHED_ROWS = 8192


@dataclass(frozen=True)
class OrthogonalPolynomial:
    """Orthonormal on the rows that it learnt from, by the Stieltjes procedure (Forsythe, 1957).

    With z = x − centre and p[0] = constant, norms[k+1] p[k+1] = (z − shifts[k]) p[k] − norms[k] p[k−1].
    """

    centre: float
    constant: float
    shifts: tuple[float, ...]
    norms: tuple[float, ...]

    @classmethod
    def learn(cls, x: np.ndarray, degree: int) -> Self:
        centre, constant = mean(x), len(x) ** -0.5
        x = x - centre
        previous, current = np.zeros(len(x)), np.full(len(x), constant)
        shifts: list[float] = []
        norms = [0.0]
        for _ in range(degree):
            following = x * current
            shifts.append(float(following @ current))
            following -= shifts[-1] * current + norms[-1] * previous
            norms.append(norm(following))
            previous, current = current, following / norms[-1]
        return cls(centre, constant, tuple(shifts), tuple(norms))

    def apply(self, x: np.ndarray) -> np.ndarray:
        """(degree, n), without the constant."""
        columns = np.empty((len(self.shifts), len(x)))
        for start in range(0, len(x), _CACHED_ROWS):
            self._fill(columns[:, start : start + _CACHED_ROWS], x[start : start + _CACHED_ROWS] - self.centre)
        return columns

    def _fill(self, columns: np.ndarray, x: np.ndarray) -> None:
        for degree, shift in enumerate(self.shifts):
            current = columns[degree - 1] if degree else self.constant
            previous = columns[degree - 2] if degree > 1 else self.constant
            columns[degree] = ((x - shift) * current - self.norms[degree] * previous) / self.norms[degree + 1]


@dataclass(frozen=True)
class Poly(Basis):
    name = "poly"
    signature = ("x", "degree?", "raw?")
    defaults = MappingProxyType({"raw": False})
    switches = ("raw",)
    size_parameter = "degree"
    changes_model = False
    nesting: ClassVar[Nesting] = Nesting("poly({}, {})", uncentred="poly({}, {}, raw = TRUE)")
    form = Form("poly", "polynomial", ("poly(x, k)",), 3.0, label="Polynomial", setting_label="Degree")
    python_helpers = MappingProxyType({"poly": _PYTHON, "powers": _PYTHON_RAW})
    r_helpers = MappingProxyType({"poly": _R_WITH_GAPS})

    degree: int
    raw: bool
    orthogonal: OrthogonalPolynomial | None = None

    @classmethod
    def read(cls, arguments: Arguments, constants: Constants) -> Self:
        degree = constants.whole(arguments["degree"], 1, MAX_DEGREE) if "degree" in arguments else 1
        return cls(degree, constants.switch(arguments.get("raw"), False))

    @property
    def width(self) -> int:
        return self.degree

    @property
    def distinct_needed(self) -> int:
        return 0 if self.raw else self.degree + 1

    def learn(self, x: np.ndarray) -> Self:
        return replace(self, orthogonal=OrthogonalPolynomial.learn(x, self.degree))

    def apply(self, x: np.ndarray) -> np.ndarray:
        if self.orthogonal:
            return self.orthogonal.apply(x)
        powers = np.array([x**k for k in range(1, self.degree + 1)])
        powers[:, np.isinf(powers[-1])] = np.nan
        return powers

    def why_undefined(self, x: Node) -> tuple[str, str]:
        return "the power is too large", ""

    def python(self, arguments: Arguments, script: Script) -> Code:
        columns = script.helper("powers" if self.raw else "poly", script.numeric(arguments["x"]), self.degree)
        return columns if self.degree > 1 else Code(f"{columns}[1]")

    def r(self, arguments: Arguments, script: Script) -> Code:
        written = f"{script.numeric(arguments['x'])}, {self.degree}{', raw = TRUE' * self.raw}"
        return script.helper("poly", written) if script.has_gaps(arguments["x"]) else Code(f"poly({written})")

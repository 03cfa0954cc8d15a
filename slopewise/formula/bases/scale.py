"""R's `scale`, and `center`, which only subtracts the mean."""

from dataclasses import dataclass, replace
from types import MappingProxyType
from typing import ClassVar, Self

import numpy as np

from slopewise.errors import SlopewiseError
from slopewise.formula.bases.definition import Arguments, Basis, Constants
from slopewise.formula.bases.moments import mean, norm
from slopewise.formula.code import Code, Script
from slopewise.formula.form import Form
from slopewise.formula.tree import Literal

_RESCALE = '''def rescale(x, center, scale):
    """R's scale(). Each setting is a number to use, or whether to work one out."""
    x = x - (x.mean() if center is True else center)
    return x / (np.sqrt((x**2).sum() / (x.count() - 1)) if scale is True else scale or 1)'''


@dataclass(frozen=True)
class _Standardising(Basis):
    """`center` and `scale` are each a number to use, or whether to learn one."""

    shape = "line"
    changes_model = False
    distinct_needed: ClassVar[int] = 2

    center: bool | float
    scale: bool | float
    centre: float = 0.0
    spread: float = 1.0

    def learn(self, x: np.ndarray) -> Self:
        """As in R, the spread is the root mean square about the centre, on n − 1."""
        centre = mean(x) if self.center is True else float(self.center)
        spread = norm((x - centre) / (len(x) - 1) ** 0.5) if self.scale is True else float(self.scale or 1)
        return replace(self, centre=centre, spread=spread)

    def apply(self, x: np.ndarray) -> np.ndarray:
        return (x - self.centre) / self.spread

    @property
    def centre_and_spread(self) -> tuple[float, float]:
        return self.centre, self.spread


class Center(_Standardising):
    name = "center"
    signature = ("x",)
    form = Form("center", "centred", ("center(x)",), label="Centre")
    python_helpers = MappingProxyType({"center": "def center(x):\n    return x - x.mean()"})
    r_helpers = MappingProxyType({"center": "center <- function(x) x - mean(x, na.rm = TRUE)"})

    @classmethod
    def read(cls, arguments: Arguments, constants: Constants) -> Self:
        return cls(center=True, scale=False)

    def python(self, arguments: Arguments, script: Script) -> Code:
        return script.helper("center", script.numeric(arguments["x"]))

    def r(self, arguments: Arguments, script: Script) -> Code:
        return script.helper("center", script.code(arguments["x"]))


class Scale(_Standardising):
    name = "scale"
    signature = ("x", "center?", "scale?")
    defaults = MappingProxyType({"center": True, "scale": True})
    switches = ("center", "scale")
    form = Form("scale", "standardised", ("scale(x)",), label="Standardise")
    python_helpers = MappingProxyType(
        {"scale": "def scale(x):\n    return (x - x.mean()) / x.std()", "rescale": _RESCALE}
    )

    @classmethod
    def read(cls, arguments: Arguments, constants: Constants) -> Self:
        center, scale = (constants.setting(arguments.get(name, Literal(True))) for name in ("center", "scale"))
        if scale is not False and scale <= 0:
            raise SlopewiseError("scale has to be TRUE, FALSE or a number above 0.", span=arguments["scale"].span)
        return cls(center, scale)

    @classmethod
    def simplest(cls, arguments: Arguments) -> tuple[str, Arguments]:
        x = {"x": arguments["x"]}
        return (Center.name, x) if arguments == x | {"scale": Literal(False)} else (cls.name, arguments)

    def python(self, arguments: Arguments, script: Script) -> Code:
        x = script.numeric(arguments["x"])
        if len(arguments) == 1:
            return script.helper("scale", x)
        return script.helper("rescale", x, script.setting(self.center), script.setting(self.scale))

    def r(self, arguments: Arguments, script: Script) -> Code:
        if len(arguments) == 1:
            return Code(f"scale({script.code(arguments['x'])})")
        center, scale = script.setting(self.center), script.setting(self.scale)
        return Code(f"scale({script.numeric(arguments['x'])}, center = {center}, scale = {scale})")

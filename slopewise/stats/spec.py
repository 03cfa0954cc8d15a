"""What to fit."""

from dataclasses import dataclass

from slopewise.errors import SlopewiseError

STANDARD_ERRORS = ("classical", "HC3")


@dataclass(frozen=True)
class Model:
    """A hashable request. `exclude` holds positions in the table, counted from 0."""

    formula: str
    where: str = ""
    weights: str = ""
    se: str = "classical"
    exclude: tuple[int, ...] = ()
    searched: bool = False
    """Whether a search chose the terms, which makes the p-values optimistic."""

    def __post_init__(self) -> None:
        for name in ("formula", "where", "weights"):
            if not isinstance(getattr(self, name), str):
                raise SlopewiseError(f"{name} must be text, not a {type(getattr(self, name)).__name__}.")
        if self.se not in STANDARD_ERRORS:
            raise SlopewiseError(f"Standard errors are {' or '.join(STANDARD_ERRORS)}, not {self.se}.")

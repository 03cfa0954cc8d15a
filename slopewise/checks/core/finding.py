"""What a check hands to its reader."""

from collections.abc import Hashable, Mapping
from dataclasses import dataclass, field
from typing import Any, Literal

Status = Literal["concern", "handled", "clear", "unknown"]


@dataclass(frozen=True)
class Fix:
    """`fit.refit(**fix.changes)` applies it. `effect` gives before and after, and `advice` is it as a sentence."""

    label: str
    changes: Mapping[str, Any] = field(hash=False)
    effect: str
    advice: str

    def as_dict(self) -> dict[str, Any]:
        changes = {key: list(value) if isinstance(value, tuple) else value for key, value in self.changes.items()}
        return {"label": self.label, "changes": changes, "effect": self.effect}


@dataclass(frozen=True)
class Finding:
    """`rows` are index labels, and `positions` the same rows' places in the table, worst first.

    `handled` means that the departure is there, and that the model allows for it.
    A symptom of another finding is still a concern, and `folded_under` names that finding's check.
    `column` is the column that the finding is about, where there is one.
    """

    check: str
    status: Status
    title: str
    message: str
    rows: tuple[Hashable, ...] = ()
    positions: tuple[int, ...] = ()
    fixes: tuple[Fix, ...] = ()
    folded_under: str | None = None
    column: str | None = None

    @property
    def is_hint(self) -> bool:
        """Something was seen in a column, but only the user can tell whether it is a fault."""
        return self.status == "unknown" and self.column is not None

    def as_dict(self) -> dict[str, Any]:
        return {
            "check": self.check,
            "status": self.status,
            "title": self.title,
            "message": self.message,
            "rows": [row if isinstance(row, int | str) else str(row) for row in self.rows],
            "positions": list(self.positions),
            "fixes": [fix.as_dict() for fix in self.fixes],
            "folded_under": self.folded_under,
        }

"""Pinned models: each keeps its own formula, weights and errors, and follows the page's rows."""

from collections.abc import Sequence
from contextlib import suppress

from slopewise.errors import SlopewiseError
from slopewise.state import Setting
from slopewise.stats.model.spec import ModelSpec, pin_changes


def pins_of(model: ModelSpec, pins: Sequence[str], page: ModelSpec) -> list[str]:
    """The pins that give `model` when they are applied to `page`, the current model."""
    found = []
    for pin in pins:
        with suppress(SlopewiseError):
            found += [pin] * (page.as_pinned(pin).pin == model.pin)
    return found


def toggled(model: ModelSpec, pins: Sequence[str], page: ModelSpec) -> list[str]:
    """The pins without this model if it is among them, and otherwise with it."""
    own = pins_of(model, pins, page)
    return [pin for pin in pins if pin not in own] if own else [*pins, model.pin]


def adopting(model: ModelSpec) -> dict[str, Setting]:
    """The changes of address that make a pinned or neighbouring model the current one."""
    return pin_changes(model.pin) | {"searched": 1 if model.searched else None}


def own_settings(model: ModelSpec, others: Sequence[ModelSpec]) -> str:
    """What sets a model apart from those beside it, other than its formula."""
    notes = []
    if any(other.weights != model.weights for other in others):
        notes.append(f"weighted by {model.weights}" if model.weights else "unweighted")
    if any(other.cluster != model.cluster for other in others) and model.cluster:
        notes.append(f"grouped by {model.cluster}")
    if any(other.covariance.name != model.covariance.name for other in others):
        notes.append(f"{model.covariance.name} errors")
    return ", ".join([*notes, *["searched"] * model.searched])

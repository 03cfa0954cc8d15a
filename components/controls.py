"""Controls as Dash components."""

from typing import Any

from dash import dcc
from dash.development.base_component import Component

from slopewise.components.nodes import Node, tag
from slopewise.formula.tree import number_text
from slopewise.views.kit.blocks import NUMBER_BOX, Choice, Control, Dropdown, Entry, Several, Slider, Switch

_SEARCHABLE_FROM = 12


def control(block: Control) -> Node:
    widgets = [_with_callback_props(_widget(block), block.key, block.default)]
    if isinstance(block, Slider):
        # Dash's own box ignores Enter, and moves what was typed onto the slider's steps.
        box = dcc.Input(number_text(block.value), debounce=True, disabled=bool(block.unavailable))
        widgets.append(_with_callback_props(box, f"{NUMBER_BOX}:{block.key}", block.default))
    labelled = not (block.hide_label or isinstance(block, Switch))
    field: dict[str, Any] = {"aria-label": block.label, "title": block.unavailable or None}
    if isinstance(block, Choice) and block.id:
        field["id"] = block.id
    return tag(
        "Div",
        [tag("Span", block.label, className="label"), *widgets] if labelled else widgets,
        className=f"field {type(block).__name__.lower()}{' unavailable' if block.unavailable else ''}",
        role="group",
        **field,
    )


def _with_callback_props(component: Component, key: str, default: object) -> Node:
    widget = component.to_plotly_json()
    props = widget["props"]
    props["id"] = {"control": key}
    # The callback compares each value with the one that was drawn, so that no click is lost in a quick run of them.
    props["drawn"] = {"value": props.get("value"), "default": default}
    return widget


def _widget(block: Control) -> Component:
    disabled = bool(block.unavailable)

    def options(labels: Any, titles: Any = None, barred: Any = ()) -> list[Any]:
        return [
            {"label": label, "value": value, "disabled": disabled or value in barred}
            | ({"title": titles[value]} if titles and value in titles else {})
            for value, label in labels.items()
        ]

    match block:
        case Choice():
            segments = options(block.options, {**block.meanings, **block.barred}, block.barred)
            return dcc.RadioItems(segments, block.value, className="segments")
        case Several(ticks=True):
            return dcc.Checklist(options(block.options), list(block.value), className="ticks")
        case Switch():
            return dcc.Checklist(options({"1": block.label}), ["1"] if block.value else [], className="ticks")
        case Dropdown() | Several():
            return dcc.Dropdown(
                options(block.options),
                list(block.value) if isinstance(block, Several) else block.value or None,
                multi=isinstance(block, Several),
                clearable=isinstance(block, Several),
                searchable=len(block.options) >= _SEARCHABLE_FROM,
                placeholder=block.placeholder,
                disabled=disabled,
                maxHeight=460,
            )
        case Slider():
            return dcc.Slider(
                block.low,
                block.high,
                block.step,
                value=block.value,
                marks=None,
                disabled=disabled,
                allow_direct_input=False,
            )
        case Entry():
            return dcc.Input(
                block.value, debounce=True, placeholder=block.placeholder, disabled=disabled, spellCheck=False
            )
    raise TypeError(f"{type(block).__name__} is not a control.")

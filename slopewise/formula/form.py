"""One entry of a predictor's picker."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Form:
    """One way for a column `x` to enter a model. `k` stands for the form's setting, such as a degree."""

    key: str
    wording: str
    variables: tuple[str, ...]
    first_setting: float | None = None
    label: str = ""
    """In the menu of more forms, which leaves out those that have none."""
    setting_label: str = ""
    """On the slider for `k`."""

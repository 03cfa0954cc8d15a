"""A view turns a context into cards. A new one is a module with a `VIEW`, and an entry here."""

from slopewise.views import check, compare, data, facets, fit, hands_on, lessons, overfitting, predict, select

VIEWS = tuple(
    module.VIEW for module in (fit, check, facets, overfitting, compare, select, predict, data, hands_on, lessons)
)

"""A view turns a context into cards. A new one is a module with a `VIEW`, and an entry here."""

from slopewise.views import check, compare, data, facets, fit, overfitting, predict, select

VIEWS = (fit.VIEW, check.VIEW, facets.VIEW, overfitting.VIEW, compare.VIEW, select.VIEW, predict.VIEW, data.VIEW)

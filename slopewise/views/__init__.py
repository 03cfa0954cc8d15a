"""A view turns a context into cards. A new one is a module with a `VIEW`, and an entry here."""

from slopewise.views import check, data, facets, fit, overfitting

VIEWS = (fit.VIEW, check.VIEW, facets.VIEW, overfitting.VIEW, data.VIEW)

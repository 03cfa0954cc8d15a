"""The keys that a lesson's state may hold. One that is copied from an address may belong to any view."""

from slopewise.state import MODEL_KEYS

_OF_THE_PAGE = "view mark rows-of pin searched present theme slide part lesson at draw answer whole chart"
_OF_VIEWS = {
    "fit": "x colour scale band segments adjust picture panels effects-from",
    "check": "order predictor coefficient unused",
    "facets": "by from show",
    "overfitting": "vary degree split train seed upto",
    "compare": "term",
    "select": "direction criterion candidate keep",
    "predict": "over new",
    "data": "sort descending page columns add new-function new-by new-of new-name new-column new-measure new-count",
    "hands-on": "activity line squares point noise guess",
}
ADDRESS_KEYS = frozenset([*MODEL_KEYS, *" ".join([_OF_THE_PAGE, *_OF_VIEWS.values()]).split()])


def is_address_key(key: str) -> bool:
    return key in ADDRESS_KEYS or key.startswith(("read.", "at.", "from.", "to."))

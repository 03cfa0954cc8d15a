"""The groups that a model's rows come in, such as schools or patients."""

from dataclasses import dataclass
from weakref import WeakKeyDictionary

from slopewise.errors import Remedy, SlopewiseError
from slopewise.tables.values import Category, Numbers, Rows, Value, as_category

UNGROUPED = Remedy("Remove the grouping", {"cluster": "", "se": ""})


@dataclass(frozen=True, eq=False)
class Grouping:
    """`category` has each used row's group, and no level without a row."""

    name: str
    category: Category

    @property
    def count(self) -> int:
        return len(self.category.levels)

    def take(self, rows: Rows) -> Grouping:
        return Grouping(self.name, self.category.take(rows).without_unused())


_OF_IDS: WeakKeyDictionary[Numbers, Category] = WeakKeyDictionary()


def as_groups(value: Value) -> Category:
    """A level for each value that occurs. Numeric ids are slow to name, so all the models of a column share that."""
    if isinstance(value, Category):
        return value.without_unused()
    if value not in _OF_IDS:
        _OF_IDS[value] = as_category(value, most_levels=None)
    return _OF_IDS[value]


def clusters_of(name: str, value: Value) -> Grouping:
    grouping = Grouping(name, as_groups(value))
    if grouping.count == 1:
        raise SlopewiseError(
            f"Every row used has the same {name}, so there is only one group, and errors cannot be judged from it. "
            "Choose another column, or use more rows.",
            remedies=[UNGROUPED],
        )
    if grouping.count == len(grouping.category.codes):
        raise SlopewiseError(
            f"Every row has its own {name}, so no rows are grouped. Choose a column whose values repeat.",
            remedies=[UNGROUPED],
        )
    return grouping

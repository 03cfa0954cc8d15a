"""Why a test or an interval is missing, where the groups say too little for one."""

from collections.abc import Mapping

from slopewise.counting import elided
from slopewise.stats.model.protocol import Fit
from slopewise.stats.model.summary import without_errors
from slopewise.views.kit.blocks import Block, Text

_MOST_NAMED = 4


def untested_notes(reasons: Mapping[str, str]) -> list[Block]:
    """One sentence for each reason. The keys name the tests, and a test that was made has no reason."""
    by_reason: dict[str, list[str]] = {}
    for name, reason in reasons.items():
        if reason:
            by_reason.setdefault(reason, []).append(name)
    return [
        Text(f"There is no test of {elided(names, _MOST_NAMED)}, because {reason}.", "quiet")
        for reason, names in by_reason.items()
    ]


def missing_band_notes(fit: Fit) -> list[str]:
    if not fit.model.cluster or not without_errors(fit):
        return []
    return [f"No confidence interval is drawn where the mean rests on a single {fit.model.cluster} group."]

"""python -m benchmarks [NAME ...] runs the named measures, or all of them."""

import sys

from benchmarks import (
    checks_speed,
    clustered,
    engine,
    exports,
    formats_sweep,
    heavy,
    load,
    mixed,
    page,
    pointing,
    reading_speed,
    reading_sweep,
    selection,
)

MEASURES = {
    "clicks": page.clicks,
    "pointing": pointing.pointing,
    "sizes": page.sweep,
    "launch": page.launching,
    "views": page.views,
    "shapes": page.shapes,
    "upload": page.uploading,
    "csv": reading_sweep.csv_sweep,
    "formats": formats_sweep.formats_sweep,
    "engine": engine.engine,
    "clustered": clustered.speed,
    "clubsandwich": clustered.agreement,
    "mixed": mixed.speed,
    "mixed-clicks": mixed.clicks,
    "lmertest": mixed.agreement,
    "checks": checks_speed.checks,
    "selection": selection.selection,
    "reading": reading_speed.reading,
    "exports": exports.exports,
    "crowd": load.crowd,
    "heavy": heavy.heavy,
    "link": load.one_link,
    "scale": load.scale,
    "endurance": load.endurance,
}

if __name__ == "__main__":
    if unknown := set(sys.argv[1:]) - MEASURES.keys():
        sys.exit(f"There is no measure called {unknown.pop()}. They are {', '.join(MEASURES)}.")
    for name in sys.argv[1:] or MEASURES:
        print(name, flush=True)
        for line in MEASURES[name]():
            print(f"  {line}", flush=True)

import os
from functools import cache

import pytest
from hypothesis import settings
from threadpoolctl import threadpool_limits

import slopewise as sw

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("seeded")

# Idle BLAS threads spin, and take the cores from other workers. The variable is for the processes that tests start.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
threadpool_limits(1, "blas")


@pytest.fixture(scope="session")
def bundled():
    return cache(sw.load)


@pytest.fixture
def few_repeats(monkeypatch):
    """Select and Add noise repeat their work as seldom as they do on a large table. Use a Workspace of your own."""
    monkeypatch.setattr("slopewise.stats.selection.stability._COMFORTABLE_WORK", 0)
    monkeypatch.setattr("slopewise.stats.diagnostics.simulation._TRAINING_CELLS", 0)

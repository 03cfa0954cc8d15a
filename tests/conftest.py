from functools import cache

import pytest
from hypothesis import settings

import slopewise as sw

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def bundled():
    return cache(sw.load)

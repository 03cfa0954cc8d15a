"""Counts what was taken and what was refused, so that a test of random input cannot pass by refusing it all."""

import re
from contextlib import contextmanager

from slopewise import SlopewiseError


class Outcomes:
    """`expected` are patterns, one of which every refusal has to match."""

    def __init__(self, *expected):
        self.expected, self.taken, self.refusals = expected, 0, []

    @contextmanager
    def attempt(self):
        try:
            yield
        except SlopewiseError as error:
            assert any(re.search(pattern, error.message) for pattern in self.expected), f"Unexpected: {error.message}"
            self.refusals.append(error.message)
        else:
            self.taken += 1

    @property
    def share_taken(self):
        return self.taken / (self.taken + len(self.refusals))

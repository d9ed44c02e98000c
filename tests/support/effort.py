"""How much of a long sweep is run: a fixed sample in `make test`, and all of it in `make fuzz`."""

import pytest
from hypothesis import settings


def is_thorough():
    return settings.get_current_profile_name() == "long"


def with_seeds(count, sample):
    """Run a seeded story `count` times, or only the first few."""
    seeds = range(count if is_thorough() else sample)
    return lambda test: pytest.mark.sweep(pytest.mark.parametrize("seed", seeds)(test))

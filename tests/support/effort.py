"""How much of a long sweep is run: a fixed sample in `make test`, and all of it in `make fuzz`."""

import pytest
from hypothesis import settings


def is_thorough():
    return settings.get_current_profile_name() == "long"


def with_seeds(count):
    """Run a seeded story `count` times, or ten times as often."""
    seeds = range(count * 10 if is_thorough() else count)
    return lambda test: pytest.mark.sweep(pytest.mark.parametrize("seed", seeds)(test))

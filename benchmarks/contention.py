"""Tell when other tenants of a host are crowding its cache. That slows linking far more than it slows spaCy."""

import random
import statistics
import timeit

# Too many for a core's own cache, and few enough for the one that the cores share.
_KEYS = 100_000
_ROUNDS = 60


def lookup_nanoseconds() -> float:
    """The median time of a look-up in a large dictionary."""
    numbers = {str(number): number for number in range(_KEYS)}
    keys = random.Random(0).sample(list(numbers), _KEYS)
    rounds = timeit.repeat(lambda: sum(map(numbers.__getitem__, keys)), number=1, repeat=_ROUNDS)
    return statistics.median(rounds) / _KEYS * 1e9

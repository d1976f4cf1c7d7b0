"""Array helpers. Each treats its rows or runs apart, so that a batch never changes a result."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float32]
Rows = NDArray[np.intp]
Flags = NDArray[np.bool_]
Numbers = NDArray[Any]

_PAIRS_AT_ONCE = 512


class Runs:
    """A flat array cut into consecutive runs, such as the options of each name."""

    def __init__(self, sizes: Iterable[int] | Rows) -> None:
        self.sizes: Rows = sizes if isinstance(sizes, np.ndarray) else np.fromiter(sizes, np.intp)
        self.starts: Rows = self.sizes.cumsum() - self.sizes
        # For each item, its run and its place in that run.
        self.owner: Rows = np.arange(len(self.sizes)).repeat(self.sizes)
        self.place: Rows = np.arange(len(self.owner)) - self.starts[self.owner]
        self._is_full = np.count_nonzero(self.sizes) == len(self.sizes)

    def __len__(self) -> int:
        return len(self.sizes)

    def _reduce(self, operation: np.ufunc, values: Numbers) -> Numbers:
        if self._is_full:
            return operation.reduceat(values, self.starts)
        reduced = np.zeros((len(self), *values.shape[1:]), values.dtype)
        filled = self.sizes.nonzero()
        reduced[filled] = operation.reduceat(values, self.starts[filled])
        return reduced

    def sum(self, values: Numbers) -> Numbers:
        """Here and in `max`, an empty run gives 0."""
        return self._reduce(np.add, values)

    def max(self, values: Numbers) -> Numbers:
        return self._reduce(np.maximum, values)

    def mean(self, values: Floats) -> Floats:
        means: Floats = np.divide(self.sum(values).T, np.maximum(self.sizes, 1), dtype=np.float32).T
        return means

    def best(self, values: Numbers) -> Rows:
        """The item with the greatest value in each run that has any, the earliest in a tie."""
        is_best = values == self.max(values)[self.owner]
        places = np.where(is_best, np.arange(len(values)), len(values))
        return np.minimum.reduceat(places, self.starts[self.sizes > 0]).astype(np.intp)

    def padded(self) -> Rows:
        """Each run's items as a row, repeated to fill the width: that leaves a maximum over them unchanged."""
        steps = np.arange(int(self.sizes.max())) % self.sizes[:, None]
        return np.asarray(self.starts[:, None] + steps, np.intp)

    def counting_from(self, firsts: Rows) -> Rows:
        """For each run, the numbers that count up from its own first."""
        return firsts[self.owner] + self.place


def previous(values: Numbers) -> Numbers:
    """For each item, the one before it. The first has itself."""
    return np.concatenate([values[:1], values[:-1]])


def unit(vectors: Numbers) -> Floats:
    floats = vectors.astype(np.float32, copy=False)
    scaled: Floats = np.divide(floats, np.sqrt(dots(floats, floats))[:, None] + 1e-6, dtype=np.float32)
    return scaled


def dots(left: Floats, right: Floats) -> Floats:
    products: Floats = np.einsum("ij,ij->i", left, right)
    return products


def dots_of_pairs(vectors: Floats, left: Rows, right: Rows) -> Floats:
    """`left` and `right` are rows of `vectors`. Gathering them all at once would overflow the processor's cache."""
    products = np.empty(len(left), np.float32)
    for first in range(0, len(left), _PAIRS_AT_ONCE):
        some = slice(first, first + _PAIRS_AT_ONCE)
        products[some] = dots(vectors.take(left[some], axis=0), vectors.take(right[some], axis=0))
    return products


def log_odds(probabilities: Numbers) -> Numbers:
    return np.log((probabilities + 0.001) / (1.001 - probabilities))


def sigmoid(scores: Numbers) -> Numbers:
    return 1 / (1 + np.exp(-scores.clip(-30, 30)))

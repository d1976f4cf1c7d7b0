"""A network's input columns, each declared once by name, for training and linking alike."""

from collections.abc import Callable, Iterable, Mapping
from typing import TypeVar

import numpy as np

from vinculum.models.arrays import Floats, Numbers

View = TypeVar("View")

# Each function takes a view of a batch, and gives one number or flag for each of its rows.
Features = Mapping[str, Callable[[View], Numbers]]


def lines_of(table: Callable[[View], Numbers], names: Iterable[str]) -> Features[View]:
    """The features that a view has worked out together, as the lines of one table."""

    def line(number: int) -> Callable[[View], Numbers]:
        return lambda view: table(view)[number]

    return {name: line(number) for number, name in enumerate(names)}


def feature_table(features: Features[View], view: View) -> Floats:
    """One column for each feature, in the order of their declaration."""
    return np.array([compute(view) for compute in features.values()], np.float32).T

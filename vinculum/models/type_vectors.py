"""FIGER types as numbers."""

from collections.abc import Iterable
from functools import lru_cache
from itertools import chain, repeat

import numpy as np

from vinculum.figer import COARSE_TYPES, TYPES
from vinculum.models.arrays import Floats, Rows

TYPE_INDEX = {label: index for index, label in enumerate(TYPES)}
# The column of an empty slot, and of a label from a later release. Its belief is always 0.
NO_TYPE = len(TYPES)
# The first slot is for a coarse type, and the others for fine ones.
SLOTS = 5


@lru_cache(10_000)
def _slots(types: str) -> bytes:
    labels = [label for label in types.split() if label in TYPE_INDEX]
    coarse = [TYPE_INDEX[label] for label in labels if label in COARSE_TYPES.values()]
    fine = [TYPE_INDEX[label] for label in labels if label not in COARSE_TYPES.values()]
    return bytes([*(coarse[-1:] or [NO_TYPE]), *fine, *[NO_TYPE] * SLOTS][:SLOTS])


def type_slots(types: Iterable[str]) -> Rows:
    """For each entity, the columns of its types."""
    return np.frombuffer(b"".join(map(_slots, types)), np.uint8).reshape(-1, SLOTS).astype(np.intp)


def type_flags(slots: Rows) -> Floats:
    flags = np.zeros((len(slots), NO_TYPE + 1), np.float32)
    flags[np.arange(len(slots))[:, None], slots] = 1
    return flags[:, :NO_TYPE]


def type_beliefs(beliefs: list[dict[str, float]]) -> Floats:
    """One row of p(t|m) for each mention."""
    rows = np.arange(len(beliefs)).repeat(np.fromiter(map(len, beliefs), np.intp))
    columns = np.fromiter(map(TYPE_INDEX.get, chain.from_iterable(beliefs), repeat(NO_TYPE)), np.intp)
    matrix = np.zeros((len(beliefs), NO_TYPE + 1), np.float32)
    matrix[rows, columns] = np.fromiter(chain.from_iterable(map(dict.values, beliefs)), np.float32)
    matrix[:, NO_TYPE] = 0
    return matrix

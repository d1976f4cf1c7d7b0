"""Run a trained network."""

import os
from pathlib import Path
from typing import Any

import numpy as np

from vinculum.models.arrays import Floats

# ONNX Runtime reports usage to its maker unless this is set before it loads.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")

# So many rows fit the processor's cache, and bound the memory that a long document takes.
ROWS_AT_ONCE = 64


class Network:
    def __init__(self, path: Path) -> None:
        import onnxruntime

        options = onnxruntime.SessionOptions()
        # One thread: results must not depend on the machine's load, and more cores are used by more processes.
        options.intra_op_num_threads = options.inter_op_num_threads = 1
        # Batches differ in length, so a memory plan for each shape would only pile up. An arena would hold its peak.
        options.enable_mem_pattern = options.enable_cpu_mem_arena = False
        self._session = onnxruntime.InferenceSession(str(path), options, ["CPUExecutionProvider"])

    def __call__(self, **inputs: Any) -> Floats:
        output: Floats = self._session.run(None, inputs)[0]
        return output

    def by_rows(self, **inputs: Any) -> Floats:
        """For a network that treats each row of its inputs alone."""
        firsts = range(0, len(next(iter(inputs.values()))), ROWS_AT_ONCE)
        pieces = ({name: rows[first : first + ROWS_AT_ONCE] for name, rows in inputs.items()} for first in firsts)
        return np.concatenate([self(**piece) for piece in pieces])

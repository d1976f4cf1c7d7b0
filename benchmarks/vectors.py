"""The processor's vector instructions, and new processes that are held to AVX2."""

import os
import shutil
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from unittest.mock import patch

from numpy._core._multiarray_umath import __cpu_features__

from benchmarks.in_process import in_new_process

# The C library has chosen its routines before any other is preloaded.
_GLIBC_ON_AVX2 = "glibc.cpu.hwcaps=-AVX512F,-AVX512VL,-AVX512BW,-AVX512DQ,-AVX512CD"


class CannotHoldError(Exception):
    """The text says why this machine cannot hold a process to AVX2."""


def instructions() -> list[str]:
    """Those that matter to the networks, as the processor reports them to this process."""
    return [name for name in ("ASIMD", "SVE", "AVX", "AVX2", "AVX512F", "AVX512VNNI") if __cpu_features__.get(name)]


def processor() -> str:
    names = (line for line in Path("/proc/cpuinfo").read_text().splitlines() if line.startswith("model name"))
    return next(names, ": an unnamed processor").partition(": ")[2]


@contextmanager
def held_to_avx2() -> Iterator[None]:
    """For processes that start in this block, and all their libraries."""
    if "AVX512F" not in instructions():
        raise CannotHoldError("this processor has no AVX-512")
    if not shutil.which("cc"):
        raise CannotHoldError("it needs a C compiler")
    with tempfile.TemporaryDirectory() as folder:
        library, source = Path(folder, "only_avx2.so"), Path(__file__).with_name("only_avx2.c")
        subprocess.run(["cc", "-O2", "-shared", "-fPIC", "-o", library, source], check=True)
        with patch.dict(os.environ, LD_PRELOAD=str(library), GLIBC_TUNABLES=_GLIBC_ON_AVX2):
            if "AVX512F" in in_new_process(instructions):
                raise CannotHoldError("this machine cannot trap CPUID")
            yield

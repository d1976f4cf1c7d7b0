"""Give freed memory back to the system."""

import ctypes
import gc
import sys


def release_freed_memory() -> None:
    """glibc keeps what a long watchlist or topic was read with, and all that it replaced, until it is asked."""
    gc.collect()
    if sys.platform == "linux" and (trim := getattr(ctypes.CDLL(None), "malloc_trim", None)):
        trim(0)

"""Python's garbage collector and thread switching, set for our work."""

import atexit
import gc
import sys
from collections.abc import Iterator
from contextlib import contextmanager

_ALLOCATIONS_A_COLLECTION = 50_000
_SWITCH_SECONDS = 0.0005


def tune_interpreter() -> None:
    """For a process of our own, once at its start."""
    # By default, a fifth of a command's time goes on searching live modules and cases for garbage.
    gc.set_threshold(_ALLOCATIONS_A_COLLECTION)
    atexit.register(gc.freeze)
    # Beside a busy event loop, a query's thread waits this long at each step. The default is 5 ms.
    sys.setswitchinterval(_SWITCH_SECONDS)


@contextmanager
def collector_paused(*, lasting: bool = False) -> Iterator[None]:
    """Reading and importing make many objects, which the collector would search again and again.

    `lasting` then makes everything old without a search, garbage too, and puts off the next full collection.
    So it is only for what a process does once: repeated in `serve`, it would keep all garbage for ever.
    """
    gc.disable()
    try:
        yield
    finally:
        if lasting:
            gc.freeze()
            gc.unfreeze()
        gc.enable()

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
def collector_paused() -> Iterator[None]:
    """Reading and importing make objects that last, which the collector would search again and again."""
    gc.disable()
    try:
        yield
    finally:
        # This makes them old without a search.
        gc.freeze()
        gc.unfreeze()
        gc.enable()

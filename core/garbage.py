"""Keeping Python's garbage collector out of the way of bulk reading."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def collector_paused() -> Iterator[None]:
    """Reading makes millions of objects with no cycles, which the collector would search again and again."""
    gc.disable()
    try:
        yield
    finally:
        gc.enable()

"""Keeps BLAS to one thread.

On the small matrices here its threads gain little, and on a busy machine they spend up to nine times as long
as the work itself waiting for each other.
"""

from contextlib import AbstractContextManager
from functools import cache

from threadpoolctl import ThreadpoolController

_controller = cache(ThreadpoolController)
"""Finding the libraries takes longer than a small batch does."""


def one_thread() -> AbstractContextManager[object]:
    return _controller().limit(limits=1)

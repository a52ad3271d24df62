"""Labels as the numbers that a core knows them by."""

from collections.abc import Iterable

from rcaam.golden.errors import InputError
from rcaam.golden.layout.geometry import MAX_LABELS


def numbered(names: Iterable[str]) -> dict[str, int]:
    """Each different name's number, in the order in which they first come."""
    numbers = {name: number for number, name in enumerate(dict.fromkeys(names))}
    if len(numbers) > MAX_LABELS:
        raise InputError(f"{len(numbers):,} different labels, over the limit of {MAX_LABELS:,}")
    return numbers

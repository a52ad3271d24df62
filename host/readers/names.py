"""What a header's names say: an axis, an order, or which columns a model wants."""

import re
import unicodedata
from collections import Counter
from collections.abc import Sequence

import numpy as np

from rcaam.golden.errors import InputError
from rcaam.readers.axes import align, is_count

_NUMBERED = re.compile(r"(\D*?)((?:(?<![a-z])[+-])?\d+(?:[.,]\d+)?(?:e[+-]?\d+)?)(.*)", re.ASCII)


def plain(name: str) -> str:
    """One spelling for a name, whatever its case and whatever stands between its words."""
    return re.sub(r"(?<!\d)[\s_.]+|[\s_.]+(?!\d)", "", name.casefold())


def locate(header: Sequence[str], request: str) -> int:
    """The place of the column that a flag asks for."""
    for spell in (str, plain):
        found = [i for i, name in enumerate(header) if name and spell(name) == spell(request)]
        if len(found) > 1:
            raise InputError(f"the header has {len(found)} columns called {request}")
        if found:
            return found[0]
    places = {"first": 0, "last": len(header) - 1} | {str(i + 1): i for i in range(len(header))}
    if request not in places:
        raise InputError(
            f"there is no column {request!r} among the {len(header)}: give a name, first, last or a number"
        )
    return places[request]


def family(names: Sequence[str]) -> tuple[str, dict[int, float]]:
    """The most names that differ only in a number, like x0, x1 or 400 nm, 402 nm.

    It gives what stands before the number, and the number at each of their places.
    """
    folded = (unicodedata.normalize("NFKC", name).casefold() for name in names)
    found = {i: match for i, name in enumerate(folded) if (match := _NUMBERED.fullmatch(name))}
    forms = Counter(match.group(1, 3) for match in found.values())
    if not forms:
        return "", {}
    form = max(forms, key=forms.__getitem__)
    return form[0], {i: float(m[2].replace(",", ".")) for i, m in found.items() if m.group(1, 3) == form}


def axis_of(names: Sequence[str]) -> tuple[float, ...]:
    """The wavelengths, frequencies or times that the names stand for, if they all do."""
    values = list(family(names)[1].values())
    valid = len(set(values)) == len(names) > 1 and np.isfinite(values).all()
    return tuple(values) if valid and not is_count(values) else ()


def match(
    names: Sequence[str], columns: Sequence[str], axis: Sequence[float], width: int
) -> list[int] | None:
    """Where each of a model's columns stands among a query's names. None if the names do not say."""
    for spell in (str, plain):
        spelt = list(map(spell, names))
        places, times = {name: i for i, name in enumerate(spelt)}, Counter(spelt)
        wanted = list(map(spell, columns))
        if wanted and len(set(wanted)) == width and all(times[name] == 1 for name in wanted):
            return [places[name] for name in wanted]
    prefix, numbers = family(names)
    if 2 * len(numbers) <= len(names) and (prefix != "x" or len(numbers) != width):
        return None
    values, where = list(numbers.values()), list(numbers)
    if len(axis) == width and not is_count(values):
        return [where[i] for i in align(values, axis)]
    if len(numbers) != width or not (prefix == "x" or is_count(values)):
        return None
    ordered = sorted(numbers, key=numbers.__getitem__)
    own = list(family(columns)[1].values())
    return [ordered[int(n - min(own))] for n in own] if len(own) == width and is_count(own) else ordered


def check_names(names: Sequence[str], columns: Sequence[str]) -> None:
    """Refuse to take columns in their order where both sides have named them, and differently."""

    def telling(some: Sequence[str]) -> bool:
        numbers = list(family(some)[1].values())
        return any(some) and not (len(numbers) == len(some) and is_count(numbers))

    ours, theirs = list(map(plain, names)), list(map(plain, columns))
    if telling(names) and telling(columns) and ours != theirs:
        missing = next((name for name in columns if ours.count(plain(name)) != 1), columns[0])
        raise InputError(f"the header has no single column {missing!r}, which the model takes")

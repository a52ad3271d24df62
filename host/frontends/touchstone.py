"""Reads one S-parameter from Touchstone files."""

import io
import re
import warnings
from itertools import chain, takewhile
from pathlib import Path

import numpy as np

from rcaam.golden.errors import InputError
from rcaam.golden.signals.patterns import Reals, Sweeps
from rcaam.readers import blame
from rcaam.readers.cells import number
from rcaam.readers.text import read_lines

MIN_POINTS = 8
MAX_POINTS = 100_001
MAX_PORTS = 64
_MAX_NUMBERS = 4_000_000
_OPTIONS = (("ghz", "hz", "khz", "mhz"), ("s", "y", "z", "g", "h"), ("ma", "db", "ri"))
"""The unit, the parameter and the format. Each default comes first."""


def _options(line: str) -> str:
    """The option line with all its words, in the one order that scikit-rf takes."""
    words = re.sub(r"\br(?=\d)", "r ", line[1:].lower().replace(",", ".")).split()
    ohms = ["50"]
    if "r" in words:
        at = words.index("r")
        ohms = list(takewhile(lambda word: number(word) is not None, words[at + 1 :]))
        del words[at : at + 1 + len(ohms)]
    given = [[word for word in words if word in choices] for choices in _OPTIONS]
    if not ohms or sum(map(bool, given)) != len(words):
        raise InputError(f"the option line {line[:40]!r} is wrong: it should be like '# MHz S RI R 50'")
    chosen = [(found or choices)[0] for found, choices in zip(given, _OPTIONS, strict=True)]
    return " ".join(["#", *chosen, "r", *ohms])


def _tidy(path: Path) -> list[str]:
    """Each line as scikit-rf wants it. It looks for meaning in comments, and knows no decimal commas."""
    ports = int(re.sub(r"\D", "", path.suffix) or 1)
    tidy: list[str] = []
    numbers, has_options, information = 0, False, False
    for at, written in enumerate(chain.from_iterable(read_lines(path)), 1):
        line = written.partition("!")[0].strip()
        keyword, _, value = line.lower().partition("]")
        if information or keyword in ("[begin information", "[end information"):
            line, information = "", keyword != "[end information"
        elif line.startswith("["):
            line = line.replace("]", "] ")
            ports = int(value) if keyword == "[number of ports" and value.strip().isdecimal() else ports
        elif line.startswith("#"):
            with blame(f"line {at}"):
                line, has_options = "" if has_options else _options(line), True  # only the first counts
        else:
            line = line.replace(",", ".")
            numbers += len(line.split())
        too_many_points = numbers > (MAX_POINTS + 1000) * (1 + 2 * ports**2)
        if ports > MAX_PORTS or max(at, numbers) > _MAX_NUMBERS or too_many_points:
            raise InputError(
                f"over the limit of {MAX_POINTS:,} points, {MAX_PORTS} ports or {_MAX_NUMBERS:,} numbers"
            )
        tidy.append(line)
    return tidy


def _cause(lines: list[str], error: Exception) -> str:
    """Where and why the parser failed, which its own errors do not say."""
    detail = " ".join(str(error.__context__ or error).split())[:120]  # some versions fail again on a retry
    if "shape" in detail or "dtype" in detail:
        return "a row has too few or too many numbers"
    word = re.search(r"to float: '(.*)'", detail)
    at = word and next((at for at, line in enumerate(lines, 1) if word[1] in line.split()), None)
    return f"line {at}: {word[1]!r} is not a number" if word and at else detail


def read_sweep(path: Path, parameter: str) -> tuple[Reals, Sweeps]:
    """Hertz, and the values of a parameter such as `s21`."""
    from skrf.io.touchstone import Touchstone  # never skrf.Network(path), which tries to unpickle the file

    with blame(f"{path}: not a valid Touchstone file"):
        lines = _tidy(path)
    stream = io.StringIO("\n".join(lines))
    stream.name = path.name  # the parser takes the number of ports from it
    try:
        with warnings.catch_warnings(action="ignore"):
            parsed = Touchstone(stream)
            frequencies, matrices = parsed.get_sparameter_arrays()
    except Exception as error:  # it fails on damaged files in many ways
        raise InputError(f"{path}: not a valid Touchstone file: {_cause(lines, error)}") from error
    # In a two-port file, a fall in frequency starts the noise data, whose rows have five numbers.
    if parsed.noise is not None and parsed.noise.shape[1] != 5:
        raise InputError(f"{path}: the frequency falls at point {len(frequencies) + 1}")
    row, column = (int(digit) - 1 for digit in parameter[1:])
    if max(row, column) >= matrices.shape[1]:
        raise InputError(f"{path}: a {matrices.shape[1]}-port file has no {parameter}")
    values = matrices[:, row, column]
    if not (finite := np.isfinite(values) & np.isfinite(frequencies)).all():
        raise InputError(f"{path}: point {finite.argmin() + 1} is not a finite number")
    # A segmented sweep may repeat the frequency at which two segments meet.
    if np.any(falls := np.diff(frequencies) < 0):
        raise InputError(f"{path}: the frequency falls at point {falls.argmax() + 2}")
    frequencies, first = np.unique(frequencies, return_index=True)
    return frequencies, values[first]


def check_points(path: Path, frequencies: Reals) -> None:
    if not MIN_POINTS <= len(frequencies) <= MAX_POINTS:
        raise InputError(
            f"{path}: a sweep needs {MIN_POINTS} to {MAX_POINTS:,} points, not {len(frequencies):,}"
        )


def describe_grid(frequencies: Reals) -> str:
    return f"{len(frequencies)} points from {frequencies[0] / 1e6:.9g} to {frequencies[-1] / 1e6:.9g} MHz"


def same_grid(one: Reals, other: Reals) -> bool:
    """Equal but for the rounding of a text file: to a fiftieth of a step."""
    return len(one) == len(other) and bool(np.all(np.abs(one - other) <= np.gradient(other) / 50))

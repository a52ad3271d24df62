"""Fills the templates."""

from functools import cache
from importlib.metadata import version
from pathlib import Path

import jinja2
import numpy as np
from numpy.typing import ArrayLike

MARK = "Written by rcaam export"
"""Every exported file starts with this. Only files that carry it are replaced without asking."""

_PLAIN = frozenset(range(0x20, 0x7F)) - frozenset(b'"\\?')


def c_string(text: str) -> str:
    """A literal of the UTF-8 bytes. Octal escapes have a fixed length, and `?` could start a trigraph."""
    return '"{}"'.format(
        "".join(chr(b) if b in _PLAIN else f"\\{b:03o}" for b in text.encode(errors="surrogateescape"))
    )


def c_values(values: ArrayLike, form: str = "{}", per_line: int = 12) -> str:
    """The lines inside an initialiser. Floats are written in hexadecimal, which is exact."""
    cells = [x.hex() if isinstance(x, float) else form.format(x) for x in np.ravel(values).tolist()]
    return "\n".join(f"    {', '.join(cells[k : k + per_line])}," for k in range(0, len(cells), per_line))


@cache
def _environment() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).with_name("templates")),
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    environment.filters.update(c_string=c_string, c_values=c_values)
    environment.globals["release"] = release = version("rcaam")
    environment.globals["mark"] = f"{MARK} {release}, which replaces this file when it is run again."
    return environment


def render(template: str, **values: object) -> str:
    return _environment().get_template(f"{template}.jinja").render(values)

"""A sheet of an Excel or OpenDocument workbook, as lines of CSV."""

import csv
import io
import re
import warnings
import zipfile
from collections.abc import Sequence
from pathlib import Path

from rcaam.golden.errors import InputError
from rcaam.readers.cells import count_numbers
from rcaam.readers.text import Text

MAX_CELLS = 4_000_000
"""Rows x columns of a sheet, empty cells included: the library holds them all in memory."""
MAX_WORKBOOK_BYTES = 200_000_000
_TOO_LARGE = 'save the sheet as "CSV UTF-8", which may be larger'


def read(path: Path, wanted: str | None) -> Text:
    """The sheet called `wanted`, or else the only one that is full of numbers."""
    from python_calamine import CalamineWorkbook

    with path.open("rb") as file, warnings.catch_warnings(action="ignore"):
        try:
            if zipfile.is_zipfile(file):
                _check_extent(zipfile.ZipFile(file))
            file.seek(0)
            book = CalamineWorkbook.from_filelike(file)
            titles = [t for t in book.sheet_names if wanted is None or t.casefold() == wanted.casefold()]
            sheets = {t: book.get_sheet_by_name(t).to_python(skip_empty_area=False) for t in titles}
        except (InputError, KeyboardInterrupt):
            raise
        except BaseException as error:  # a damaged file can make the library panic, which is no Exception
            raise InputError(f"not a readable workbook ({str(error)[:80]!r})") from None
    if not sheets:
        raise InputError(f"there is no sheet {wanted!r}, only {', '.join(map(repr, book.sheet_names))}")
    numbers = {
        title: sum(count_numbers(list(map(_spell, row[:200]))) for row in rows[:250])
        for title, rows in sheets.items()
    }
    title, *others = sorted(sheets, key=lambda title: -numbers[title])
    if others and numbers[title] < 5 * numbers[others[0]]:
        raise InputError(
            f"the sheets {title!r} and {others[0]!r} both hold numbers: choose with --sheet NAME"
        )
    unused = ", ".join(repr(other) for other in others if sheets[other])
    notes = (f"read the sheet {title!r}, and left out {unused}",) if unused else ()
    runs = [_lines(sheets[title][at : at + 4096]) for at in range(0, len(sheets[title]), 4096)]
    return Text(lambda: iter(runs), notes=notes)


def _spell(cell: object) -> str:
    if isinstance(cell, float):
        return repr(cell).removesuffix(".0")
    return " ".join(str(cell).splitlines())


def _lines(rows: Sequence[Sequence[object]]) -> list[str]:
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows(map(_spell, row) for row in rows)
    return text.getvalue().splitlines()


def _check_extent(archive: zipfile.ZipFile) -> None:
    """One stray cell in a far corner makes a small file a huge sheet, so the cells' addresses are scanned."""
    if sum(entry.file_size for entry in archive.infolist()) > MAX_WORKBOOK_BYTES:
        raise InputError(f"unpacks to over {MAX_WORKBOOK_BYTES // 10**6} MB: {_TOO_LARGE}")
    for name in filter(re.compile(r".*worksheets/.*\.xml").fullmatch, archive.namelist()):
        rows = columns = 0
        with archive.open(name) as sheet:
            while block := sheet.read(2**22):
                for letters in set(re.findall(rb' r="([A-Z]{1,3})\d', block)):  # A is 1, and AA is 27
                    columns = max(columns, sum((c - 64) * 26**i for i, c in enumerate(reversed(letters))))
                rows = max([rows, *map(int, re.findall(rb'row r="(\d{1,9})"', block))])
                if rows * columns > MAX_CELLS:
                    raise InputError(f"a sheet spans over {MAX_CELLS:,} cells: {_TOO_LARGE}")

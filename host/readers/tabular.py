"""Text of either kind: which way its signatures run, given the flags, the model and the text itself."""

from collections import Counter
from collections.abc import Iterator

from rcaam.golden.errors import InputError
from rcaam.readers import axes, names, rows, traces
from rcaam.readers.cells import count_numbers, number, numbers_in
from rcaam.readers.grid import read_grid
from rcaam.readers.layout import Layout, find_layout
from rcaam.readers.table import LABEL_NAMES, Hints, NoRows, Table
from rcaam.readers.text import PROBE_LINES, Text


def batches(text: Text, hints: Hints, whole: bool, member: bool) -> Iterator[Table]:
    """A `member` is one of a folder's files, which is most likely one signature."""
    way = hints.signatures or ("columns" if (member or hints.model) and _is_narrow(text, hints) else None)
    if way != "columns":
        layout = _layout(text, hints)
        if way == "rows" or not _runs_downward(layout, len(text.filled), hints, member):
            return rows.batches(text, layout, hints, whole)
    return iter([traces.signatures(read_grid(text, hints), hints, one=member)])


def _is_narrow(text: Text, hints: Hints) -> bool:
    """Whether there are several lines, with too few numbers for a signature in any."""
    most = min(hints.model.planes + 3, (hints.model.width or 0) - 1) if hints.model else 3
    counts = [count_numbers(cells) for _, cells in text.cells(text.filled[-12:])]
    return not text.live and len(counts) > 3 and 0 < max(counts) <= most


def _layout(text: Text, hints: Hints) -> Layout:
    """On a pipe, this waits for the first row that the model could take, and no longer."""
    model, waiting = hints.model, text.live
    while True:
        waiting = waiting and len(text.filled) <= PROBE_LINES and len(text.head) < 2**20
        try:
            layout = find_layout(text, hints, waiting)
            numbers = count_numbers(layout.body[-1][1])
            if not waiting or (model and numbers > min(traces.MAX_CHANNELS, (model.width or 0) // 2)):
                return layout
        except NoRows:
            if not waiting:
                raise
        waiting = text.more()


def _runs_downward(layout: Layout, lines: int, hints: Hints, member: bool) -> bool:
    """Whether each line is a sample, not a signature. A model's shape is the best evidence of that."""
    model, body = hints.model, [cells[layout.span.start : layout.span.stop] for _, cells in layout.body]
    longest = max(body, key=len)
    numeric = [i for i, cell in enumerate(longest) if number(cell) is not None]
    header = layout.names
    titles, folded = [header[i] for i in numeric], set(map(str.casefold, header))
    ends = [numbers_in([cells[i] for cells in body if i < len(cells)]) for i in numeric[:1] + numeric[-1:]]
    axis = any(len(end) > 5 and axes.is_monotonic(end) and not axes.is_count(end) for end in ends)
    if "label" in folded and len(numeric) > traces.MAX_CHANNELS:
        return False
    if model and not model.ragged:  # a query of fixed length
        labelled = not numbers_in(titles) and not set(traces.stems(titles)).isdisjoint(hints.known_labels)
        if len(numeric) >= (model.width or 0):
            return lines >= (model.length or 0) and (labelled or (axis and model.downward))
        return labelled or axis or model.downward or len(numeric) <= model.planes + 1 < lines
    if model or member:  # one signature of any length, with a few channels
        prefix, family = names.family(titles)
        channels = len(numeric) <= min(lines, max(traces.MAX_CHANNELS, model.planes + 2 if model else 0))
        return lines > 2 and (axis or channels) and not (prefix == "x" and len(family) > 3)
    if hints.label or not hints.labelled or not folded.isdisjoint(LABEL_NAMES):
        return False
    return _repeats_labels(titles, axis, all_numeric=len(numeric) == len(header))


def _repeats_labels(titles: list[str], axis: bool, all_numeric: bool) -> bool:
    """Whether a training file's header has a label above each column, less any axis."""
    repeats = Counter(filter(None, titles))
    if len(repeats) > 1 and (2 * len(repeats) <= len(titles) + 1 or (axis and max(repeats.values()) > 1)):
        return all(titles[1:])
    copies = axis and all_numeric and traces.are_copies(titles[1:])
    if axis and all_numeric and not copies and traces.SPECTRAL.search(titles[0]):
        raise InputError(
            f"column {titles[0]!r} is an axis. If each column is a signature, give --signatures columns; "
            "if each row is, give --label COLUMN. One spectrum goes in a folder named after its label"
        )
    return copies

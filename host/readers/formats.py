"""One file of any format, as batches of rows that fit the model."""

from collections.abc import Iterator
from pathlib import Path

from rcaam.golden.errors import InputError
from rcaam.readers import arrays, folders, series, sound, tabular, workbook
from rcaam.readers.table import Hints, NoRows, Table
from rcaam.readers.text import Text

_ARRAYS = (".npy", ".npz", ".mat")
_WORKBOOKS = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
_AS_CSV = "export it as CSV from the program that wrote it"
_UNREAD = {
    ".h5 .hdf5 .hdf .nc": ("HDF5 and NetCDF files", "load the arrays with h5py, and numpy.savez X and y"),
    ".parquet .feather .arrow": ("Parquet and Arrow files", "load it with pandas, and save it with to_csv"),
    ".json .jsonl .ndjson": ("JSON files", "load it with pandas.read_json, and save it with to_csv"),
    ".pkl .pickle .pt .pth .joblib": ("pickles", "load it in Python, and numpy.savez the arrays as X and y"),
    ".rds .rda .rdata": ("R data files", "save the table in R with write.csv"),
    ".zip .tar .tgz .7z .rar .bz2 .xz .zst": ("archives", "unpack it first"),
    ".m4a .aac .wma .mp4 .webm": ("AAC and video files", "convert it with ffmpeg -i FILE out.wav"),
    ".edf .bdf .hea": ("EDF and WFDB records", "export the signals as WAV, or as CSV with a column each"),
    ".jdx .dx .jcm .spc .spa .spe .wdf": ("JCAMP-DX and spectrometers' own files", _AS_CSV),
    ".tdms .wfm .isf .trc .numbers .sav .dta": ("programs' own files", _AS_CSV),
    ".sigmf-data .sigmf-meta .sigmf .cfile .cf32 .iq .raw .bin .pcm": (
        "raw samples",
        "load them with numpy.fromfile and their type, such as complex64, and numpy.save them",
    ),
}


def batches(path: Path, hints: Hints, whole: bool, member: bool = False) -> Iterator[Table]:
    """With `whole`, all batches will be kept, so the limits apply. A `member` is one of a folder's files."""
    suffix = Path(path.name.lower().removesuffix(".gz")).suffix
    packed = path.suffix.lower() == ".gz"
    if str(path) != "-" and not path.stat().st_size and path.is_file():
        raise NoRows("the file is empty")
    for suffixes, (name, advice) in _UNREAD.items():
        if suffix in suffixes.split():
            raise InputError(f"{name} are not read: {advice}")
    kind = folders.kind(path)
    check_kind(kind)
    if packed and (suffix in _WORKBOOKS + _ARRAYS or folders.SOUNDS.fullmatch(suffix)):
        raise InputError("only text is read through gzip: unpack it first")
    if kind is folders.SOUNDS:
        if hints.labelled:
            raise InputError(
                "has no label: put each recording in a folder named after its label, or give --marks"
            )
        return iter([sound.read(path, hints.schema)])
    if suffix in (*_ARRAYS, ".arff"):
        return arrays.batches(path, suffix, hints, whole, member)
    text = workbook.read(path, hints.sheet) if suffix in _WORKBOOKS else Text.of(path)
    if suffix == ".ts":
        return series.batches(text, hints, whole)
    return tabular.batches(text, hints, whole, member)


def check_kind(kind: folders.FileKind) -> None:
    """Sweeps and images are read by their own front ends."""
    if kind in (folders.SWEEPS, folders.IMAGES):
        what = "Touchstone sweeps" if kind is folders.SWEEPS else "images"
        raise InputError(f"{what} are read only by a model that was fitted on a folder of them")

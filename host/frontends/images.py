"""The integral-scan front end: images in, features that ignore position and angle out."""

import math
import warnings
from dataclasses import dataclass
from pathlib import Path
from typing import ClassVar

import numpy as np
from numpy.typing import NDArray

from rcaam.frontends.base import FrontEnd
from rcaam.golden.errors import InputError
from rcaam.golden.images import scan
from rcaam.golden.signals.patterns import Reals
from rcaam.output import progress
from rcaam.readers import Schema, Table, folders

MAX_PIXELS = 50_000_000
_SIDE = 64
"""Pixels across the window that is cut out round an object in a file."""
_SCAN_SIDE = 48
_ANGLES = np.arange(0, 180, 7.5)
_WORKING_SIDE = 1024
"""Larger files are first shrunk by a whole factor."""
_NOISE_IMAGES = 200
_INSIDE = 0.75
"""The least share of its ink that an object must have within the window."""
_ROOM = 1.25
"""A window reaches this much further than the largest training object."""


def _ink(image: NDArray[np.floating]) -> Reals:
    """How far each pixel is from the colour of the border, beyond the border's own noise.

    Dark on light then equals light on dark, and the frame, which does not turn with the object, is gone.
    """
    image = np.atleast_3d(image)
    border = np.concatenate([image[0], image[-1], image[1:-1, 0], image[1:-1, -1]])
    paper = np.median(border, axis=0)
    grain = 4.5 * np.median(np.linalg.norm(border - paper, axis=1))  # three deviations
    distance = np.sqrt(sum(np.square(image[..., band] - level) for band, level in enumerate(paper)))
    return distance * (distance > grain)


def _centre(ink: Reals) -> tuple[float, float]:
    mass = ink.sum() or 1
    return ink.sum(axis=1) @ np.arange(ink.shape[0]) / mass, ink.sum(axis=0) @ np.arange(ink.shape[1]) / mass


def _radius(ink: Reals) -> float:
    """Pixels from the centre that hold nearly all the ink. A stray speck does not count."""
    (y, x), (rows, columns) = _centre(ink), np.nonzero(ink)
    if not len(rows):
        return 0
    distances = np.hypot(rows - y, columns - x)
    return float(np.quantile(distances, 0.98, weights=ink[rows, columns], method="inverted_cdf")) + 1


def _resampling(length: int, centre: float, pitch: float, side: int) -> Reals:
    """The matrix that blurs a line of pixels, then interpolates it at `side` points about `centre`."""
    from scipy.ndimage import gaussian_filter1d

    points = centre + pitch * (np.arange(side) - side // 2)
    linear = np.maximum(1 - np.abs(points[:, None] - np.arange(length)), 0)
    return gaussian_filter1d(linear, 0.5 * max(pitch, 1), mode="constant")


def _window(ink: Reals, reach: float, side: int) -> Reals:
    """The disc of radius `reach` about the centre, resampled to `side` pixels across.

    It is blank if the object overflows it: cut down to the disc, anything would pass for a circle.
    """
    pitch = 2 * reach / side
    down, across = (_resampling(*line, pitch, side) for line in zip(ink.shape, _centre(ink), strict=True))
    window = down.astype(ink.dtype) @ ink @ across.astype(ink.dtype).T
    axis = np.arange(side) - side // 2
    window *= np.hypot(axis, axis[:, None]) < side // 2 - 1
    return window * (window.sum() * pitch**2 >= _INSIDE * ink.sum())


def _open(path: Path) -> tuple[Reals, int]:
    """A file's ink, and the factor by which it was shrunk."""
    from PIL import Image

    with path.open("rb") as stream, warnings.catch_warnings(action="ignore"):
        try:
            image: Image.Image = Image.open(stream)
            if image.width * image.height > MAX_PIXELS:
                raise Image.DecompressionBombError
            if len(image.getbands()) == 1 and image.mode != "P":
                image = image.convert("F")
            elif image.has_transparency_data:
                image = image.convert("RGBA").convert("RGBa")
            else:
                image = image.convert("RGB")
        except Image.DecompressionBombError as error:
            raise InputError(f"{path}: an image may have at most {MAX_PIXELS:,} pixels") from error
        except (OSError, ValueError, SyntaxError) as error:
            raise InputError(f"{path}: not an image, or a damaged one") from error
    factor = -(-max(image.size) // _WORKING_SIDE)
    pixels = np.asarray(image.reduce(factor), np.float32)
    if not np.isfinite(pixels).all():
        raise InputError(f"{path}: a pixel is not a finite number")
    return _ink(pixels), factor


@dataclass(eq=False)
class IntegralScan(FrontEnd):
    """A raw row is a square image, line after line. The scale is kept, so size tells objects apart."""

    name: ClassVar[str] = "integral-scan"
    measure: str = "frequency"
    file_reach: float = 0.0
    """The radius, in a file's pixels, of the window that becomes its row. 0 if fitted on a table."""
    reach: float = 0.0
    """The radius, in a row's pixels, of the disc that is scanned."""

    def reads(self, path: str | Path) -> bool:
        return Path(path).is_dir() or bool(folders.IMAGES.fullmatch(Path(path).suffix))

    def read(self, path: str | Path) -> Table:
        path = Path(path)
        if not (files := folders.find(path, folders.IMAGES)):
            raise InputError(f"{path}: the folder holds no images")
        if not self.length and not self.file_reach:
            radii = [_radius(ink) * factor for ink, factor in map(_open, progress(files, "reading"))]
            self.file_reach = _ROOM * max(*radii, 1)
        rows = np.array([self._row(file).ravel() for file in progress(files, "reading")])
        return folders.table_of(path, files, rows)

    def _row(self, file: Path) -> Reals:
        ink, factor = _open(file)
        if self.file_reach:
            return _window(ink, self.file_reach / factor, _SIDE)
        side = math.isqrt(self.length)
        if ink.shape != (side, side):
            raise InputError(
                f"{file}: the model was fitted on a table of {side} x {side} images, and this is not one"
            )
        return ink

    def _inks(self, samples: Reals) -> list[Reals]:
        side = math.isqrt(self.length)
        return [_ink(image) for image in samples.reshape(-1, side, side)]

    def fit(self, samples: Reals, schema: Schema) -> None:
        super().fit(samples, schema)
        if self.length < 16 or math.isqrt(self.length) ** 2 != self.length:
            raise InputError(
                f"each row must be a square image of 4 x 4 or more, and {self.length} values are not"
            )
        self.reach = _SIDE / 2 if self.file_reach else _ROOM * max(map(_radius, self._inks(samples)))
        if not np.ptp(samples, axis=1).any():
            raise InputError("every image is blank")

    def _features(self, samples: Reals) -> Reals:
        from skimage.transform import radon

        windows = (_window(ink, self.reach, _SCAN_SIDE) for ink in self._inks(samples))
        return scan.measure(np.array([radon(window, _ANGLES).T for window in windows]), self.measure)

    def noise(self, count: int, rng: np.random.Generator) -> Reals:
        """A scan takes milliseconds, so a few hundred are made and then repeated."""
        features = super().noise(min(count, _NOISE_IMAGES), rng)
        return features[np.arange(count) % len(features)]

    def describe(self) -> str:
        return f"integral scan at {len(_ANGLES)} angles, {self.measure} measure"

"""The top level that the benches of the sample stages and of the event detector drive."""

from rcaam.golden.layout.geometry import Geometry
from rcaam.hdl.encoder.stages import SampleStages
from rcaam.hdl.events.detector import Detector
from rcaam.sim.benches.designs import SideBySide

GEOMETRY = Geometry(
    bits=130, rows=22, lanes=3, analog=True, samples=128, multipliers=10, adders=32, counters=8, events=True
)
"""Few cells, so that small models take several passes."""


def front_units() -> SideBySide:
    return SideBySide({"stages": SampleStages(GEOMETRY), "detector": Detector(GEOMETRY)})

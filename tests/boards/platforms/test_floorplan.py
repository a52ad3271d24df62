import pytest

from rcaam.boards.platforms.floorplan import ANALOG_ON_85F, ON_45F, ON_85F
from rcaam.golden.layout.geometry import PROFILES
from rcaam.hdl.analog.datapath import Multipliers


@pytest.mark.parametrize(
    ("plan", "profile", "correlator", "first"),
    [
        (ON_85F, "fast", 43, "X4/Y22/EBR0"),
        (ON_85F, "default", 34, "X4/Y22/EBR0"),
        (ON_45F, "default", 34, "X4/Y10/EBR0"),
    ],
)
def test_every_block_ram_of_an_engine_gets_its_own_site(plan, profile, correlator, first):
    geometry = PROFILES[profile]
    counts = {
        "correlator.rows": correlator,
        "weighted_sum.rows": 9,
        "accumulators.weights": 4,
        "accumulators.mirror": 3,
    }
    counts |= {f"accumulators.gains{lane}": 1 for lane in range(geometry.lanes)}
    cells = {
        f"core.engine{engine}.{owner}.cell{index}": {"type": "DP16KD", "attributes": {}}
        for engine in range(geometry.engines)
        for owner, count in counts.items()
        for index in range(count)
    }
    plan(cells, geometry)
    assert len({cell["attributes"]["BEL"] for cell in cells.values()}) == len(cells)
    assert cells["core.engine0.correlator.rows.cell0"]["attributes"]["BEL"] == first


def test_the_analog_plan_has_a_site_for_each_cell_of_the_engine_and_the_matrices():
    rams = {"correlator.rows": 34, "weighted_sum.rows": 9, "accumulators.gains0": 16}
    rams |= {"accumulators.given": 2, "accumulators.weights": 4, "accumulators.mirror": 2}
    kinds = {f"engine0.{owner}.cell{k}": "DP16KD" for owner, count in rams.items() for k in range(count)}
    for matrix, count in (("first", 4), ("second", 1)):
        for lane in range(getattr(Multipliers(), matrix)):
            cluster = f"datapath.{matrix}.cluster{lane // 4}"
            kinds[f"{cluster}.product{lane}_MULT18X18D_P0"] = "MULT18X18D"
            kinds[f"{cluster}.rows.cell{lane % count}"] = "DP16KD"
    cells = {name: {"type": kind, "attributes": {}} for name, kind in kinds.items()}
    ANALOG_ON_85F(cells, PROFILES["analog"])
    sites = {name: cell["attributes"]["BEL"] for name, cell in cells.items()}
    assert len(set(sites.values())) == len(cells)
    assert sites["datapath.first.cluster0.product3_MULT18X18D_P0"] == "X92/Y34/MULT18_5"
    assert sites["datapath.second.cluster18.rows.cell0"] == "X109/Y22/EBR2"

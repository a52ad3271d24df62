"""Each unit of an engine on its own. Every delay is read from the unit, never assumed."""

from collections import deque
from collections.abc import Iterator

import cocotb
import numpy as np
from amaranth.lib import wiring
from numpy.random import Generator
from numpy.typing import NDArray

from rcaam.golden.layout import image
from rcaam.golden.recall import UNKNOWN, Bits, Memory, fixed, gi
from rcaam.golden.recall.arithmetic import HARDWARE, INFINITE, tables
from rcaam.golden.recall.learning import Shelf
from rcaam.golden.recall.memory import GI_PLANES
from rcaam.hdl.layouts import Ending, Task
from rcaam.sim import cases
from rcaam.sim.benches.designs import ODD, POPCOUNT_WIDTHS, Units
from rcaam.sim.benches.ports import Dut, Level, Ports, generator, number, power_up

DESIGN = Units()
DESIGN._MustUse__silence = True
LAYOUTS, LANES = DESIGN.layouts, ODD.lanes
ZERO = 2**ODD.cost_bits - 1


async def start(dut: Dut, name: str) -> tuple[Ports, wiring.Component, Generator]:
    Ports(dut, DESIGN)
    await power_up(dut)
    return Ports(dut, DESIGN.units[name], name), DESIGN.units[name], generator()


def settings_of(memory: Memory, **more: int) -> dict[str, int]:
    header = {
        name: value
        for name, value in image.header(Shelf.of(memory)).items()
        if name in LAYOUTS.settings.members
    }
    return header | {"last_group": (len(memory.rows) - 1) // LANES, "slot_mask": ODD.slots - 1} | more


def grouped(values: NDArray, filler: int = 0) -> list[list[int]]:
    return np.pad(values, (0, -len(values) % LANES), constant_values=filler).reshape(-1, LANES).tolist()


def recalls(rng: Generator, count: int) -> Iterator[tuple[Memory, Bits, list[fixed.Pass]]]:
    """The corners, then random recalls: each one's model, query and passes."""
    corners = [corner(rng, ODD) for corner in cases.CORNERS.values()]
    for case in corners + [cases.random_case(rng, ODD, 1) for _ in range(count)]:
        query = case.queries[-1]
        yield case.memory, query, fixed.trace(case.memory, query)[:6]


@cocotb.test
@cocotb.parametrize(width=POPCOUNT_WIDTHS)
async def popcount(dut: Dut, width: int) -> None:
    ports, unit, rng = await start(dut, f"popcount{width}")
    words = rng.random((200, width)) < np.linspace(-0.01, 1.01, 200)[:, None]
    found = await ports.pipe({"bits": (0, [number(word) for word in words])}, {"count": unit.delay})
    assert found["count"] == words.sum(axis=1).tolist()


@cocotb.test
async def least(dut: Dut) -> None:
    ports, unit, rng = await start(dut, "least")
    keys, opens = rng.integers(1, 8, (300, 5)) - (rng.random((300, 5)) < 0.05), rng.random(300) < 0.3
    opens[0] = True
    items = [[{"key": int(key), "name": int(rng.integers(256))} for key in group] for group in keys]
    found = await ports.pipe({"opens": (0, list(opens)), "items": (0, items)}, {"least": unit.delay})
    run: list[dict[str, int]] = []
    for fresh, group, best in zip(opens, items, found["least"], strict=True):
        run = group if fresh else run + group
        assert {"key": best.key, "name": best.name} == min(run, key=lambda item: item["key"])


@cocotb.test
async def sweeper(dut: Dut) -> None:
    """Three engines get their own jobs' steps and rows, in order, and only passes run side by side."""
    ports, unit, rng = await start(dut, "sweeper")
    groups, depth, seats = 3, 3 + GI_PLANES, range(len(unit.jobs))
    spans = {Task.CHECK: range(depth), Task.DECODE: range(groups, depth), Task.REPORT: range(1)}
    ports["settings"] = {"last_group": groups - 1, "last_address": depth - 1}
    rows = [[number(row) for row in group] for group in cases.coins(rng, depth, LANES, ODD.bits)]
    for group, lane in np.ndindex(depth, LANES):
        ports["store"] = {"lanes": 1 << lane, "address": group, "entry": {"bits": rows[group][lane]}}
        await ports.edge
    ports["store"] = {}

    owed: list[deque[tuple[int, int, int, bool, bool]]] = [deque() for _ in seats]
    reading: deque[int | None] = deque([None] * unit.delay)
    together = 0
    for clock in range(900):
        for seat in seats:
            if not ports[f"jobs.{seat}.valid"] or ports[f"jobs.{seat}.ready"]:
                task = Task(rng.choice([*Task, Task.FIRST, Task.LATER]))
                ports[f"jobs.{seat}.payload"] = {"slot": int(rng.integers(ODD.slots)), "task": task}
                ports[f"jobs.{seat}.valid"] = clock < 700 and rng.random() < 0.1
        await ports.edge
        running = [(seat, step) for seat, step in enumerate(ports["steps"]) if step.valid]
        for seat, step in running:
            assert (step.slot, step.task, step.address, step.opens, step.closes) == owed[seat].popleft()
            assert len(running) == 1 or step.task not in spans
        together += len(running) > 1
        reading.append(running[0][1].address if running else None)
        if (group := reading.popleft()) is not None:
            assert [row.bits for row in ports["rows"]] == rows[group]
        for seat in seats:
            if ports[f"jobs.{seat}.valid"] and ports[f"jobs.{seat}.ready"]:
                job = ports[f"jobs.{seat}.payload"]
                span = spans.get(job.task, range(groups))
                owed[seat] += [(job.slot, job.task, at, at == span[0], at == span[-1]) for at in span]
    assert together and not any(owed)


@cocotb.test
async def correlator(dut: Dut) -> None:
    ports, unit, rng = await start(dut, "correlator")
    rows, labels = cases.coins(rng, 200, LANES, ODD.bits), rng.integers(8, size=(200, LANES)).tolist()
    groups = [
        [{"bits": number(row), "label": {"number": label}} for row, label in zip(*group, strict=True)]
        for group in zip(rows, labels, strict=True)
    ]
    states = rows[:, 0] ^ (rng.random((200, ODD.bits)) < np.linspace(-0.02, 1.02, 200)[:, None])
    found = await ports.pipe(
        {"rows": (0, groups), "state": (0, [number(state) for state in states])},
        {"distances": unit.delay, "labels": unit.delay},
    )
    assert [list(group) for group in found["distances"]] == (rows ^ states[:, None]).sum(2).tolist()
    assert [[label.number for label in group] for group in found["labels"]] == labels


@cocotb.test
async def accumulators(dut: Dut) -> None:
    ports, unit, rng = await start(dut, "accumulators")
    for case, (memory, query, passes) in enumerate(recalls(rng, 30)):
        ports["settings"] = settings_of(memory)
        first, later = (
            [{"cost": int(min(c, ZERO)), "negative": int(n)} for c, n in zip(t.cost, t.negative, strict=True)]
            for t in tables(memory)
        )
        gains = [{"first": a, "later": b} for a, b in zip(first, later, strict=True)]
        await ports.pipe(
            {"w_enable": (0, [1] * len(gains)), "w_score": (0, range(len(gains))), "w_gain": (0, gains)},
            {"w_enable": 0},
        )
        slot, state = case % ODD.slots, query
        present = [number(np.array(group, bool)) for group in grouped(np.ones(len(memory.rows), int))]
        groups = range(len(present))
        for count, expected in enumerate(passes, 1):
            task = Task.FIRST if count == 1 else Task.LATER
            steps = [{"valid": 1, "slot": slot, "task": task, "address": group} for group in groups]
            distances = grouped((memory.rows ^ state).sum(axis=1))
            await ports.pipe(
                {"step": (0, steps), "lanes": (0, present), "distances": (unit.distance_delay, distances)},
                {"updates": unit.delay},
            )
            scan = {"scan_slot": (0, [slot] * len(groups)), "scan_group": (0, groups)}
            found = await ports.pipe(scan, {"scanned": unit.scan_delay})
            weights = [weight for group in found["scanned"] for weight in group]
            for row, (weight, cost) in enumerate(
                zip(weights, np.ravel(grouped(expected.cost, INFINITE)), strict=True)
            ):
                where = f"query {case}, pass {count}, row {row}"
                assert weight.cost == min(cost, ZERO), f"{where}: cost {weight.cost}, not {min(cost, ZERO)}"
                if row < len(memory.rows) and expected.weights[row]:
                    assert weight.negative == (expected.weights[row] < 0), f"{where}: wrong sign"
            state = expected.state


@cocotb.test
async def weigher(dut: Dut) -> None:
    ports, _, rng = await start(dut, "weigher")
    for case, (memory, _, passes) in enumerate(recalls(rng, 40)):
        ports["settings"], ports["room"] = settings_of(memory), 0
        for count, expected in enumerate(passes, 1):
            costs, signs = grouped(expected.cost.clip(max=ZERO), ZERO), grouped(expected.weights < 0)
            standing = {"valid": 1, "slot": 1, "best": int(min(expected.cost.min(), ZERO)), "may_exit": 1}
            await ports.pipe(
                {"start": (0, [{"valid": 1, "slot": 1}]), "standing": (0, [standing])}, {"push": 0}
            )
            found, asked = (
                np.zeros((len(costs), LANES), int),
                deque([0] * (DESIGN.units["accumulators"].scan_delay - 1)),
            )
            while True:
                await ports.edge
                asked.append(min(ports["scan_group"], len(costs) - 1))
                group = asked.popleft()
                ports["scanned"] = [
                    {"cost": c, "negative": int(n)} for c, n in zip(costs[group], signs[group], strict=True)
                ]
                ports["room"] = rng.random() < 0.7
                if ports["push"]:
                    terms = ports["terms"]
                    for lane, weight in enumerate(terms.weights):
                        found[terms.group, lane] = (terms.lanes >> lane & 1) * weight
                    if terms.ending != Ending.NONE:
                        break
            for row, (ours, theirs) in enumerate(zip(found.ravel(), expected.weights, strict=False)):
                assert ours == theirs, f"query {case}, pass {count}, row {row}: weight {ours}, not {theirs}"
            dominated = 0 < np.abs(expected.weights).sum() < 2 * HARDWARE.top_weight
            assert (terms.ending == Ending.DISCARD) == dominated, f"query {case}, pass {count}: wrong verdict"


@cocotb.test
async def worklist(dut: Dut) -> None:
    """A kept pass comes out whole. Of a discarded one comes nothing, or a beginning and then its ending."""
    ports, _, rng = await start(dut, "worklist")
    passes = [(int(rng.integers(1, 30)), rng.random() < 0.5) for _ in range(150)] + [(1, False)]
    waiting = deque(
        {
            "lanes": 1,
            "weights": [name, index, 0],
            "ending": Ending.NONE if index < length - 1 else Ending.DISCARD if discard else Ending.CONTINUE,
        }
        for name, (length, discard) in enumerate(passes)
        for index in range(length)
    )
    found: list[list[Level]] = [[] for _ in passes]
    rooms = deque([0] * DESIGN.units["weigher"].delay)
    for clock in range(20_000):
        ports["push"] = push = rooms.popleft() and bool(waiting)
        if push:
            ports["terms"] = waiting.popleft()
        ports["head.ready"] = ready = rng.random() < (0.1, 0.5, 1)[clock // 300 % 3]
        await ports.edge
        rooms.append(ports["room"])
        if ready and ports["head.valid"]:
            terms = ports["head.payload"]
            assert terms.single == (terms.ending != Ending.CONTINUE), "only that has a row and an ending"
            found[terms.weights[0]].append((terms.weights[1], terms.ending, terms.lanes))
        if found[-1]:
            break
    for (length, discard), entries in zip(passes, found, strict=True):
        beginning = [(index, Ending.NONE, 1) for index in range(len(entries) - 1 if discard else length - 1)]
        ending = (length - 1, Ending.DISCARD, 0) if discard else (length - 1, Ending.CONTINUE, 1)
        assert entries == [*beginning, ending] or (discard and not entries)
    assert any(discard and not entries for (_, discard), entries in zip(passes, found, strict=True))


@cocotb.test
async def weighted_sum(dut: Dut) -> None:
    ports, unit, rng = await start(dut, "weighted_sum")
    for case, (memory, state, passes) in enumerate(recalls(rng, 40)):
        for row, bits in enumerate(memory.rows):
            ports["w_enable"], ports["w_entry"] = 1, {"bits": number(bits)}
            ports["w_group"], ports["w_lane"] = divmod(row, LANES)
            await ports.edge
        ports["w_enable"] = 0
        for count, expected in enumerate(passes, 1):
            ports["state"] = number(state)
            junk = {"lanes": 3, "weights": [201] * LANES, "ending": Ending.DISCARD}
            entries: list[dict[str, Level]] = [junk] * int(rng.integers(2))
            for group, weights in enumerate(grouped(expected.weights)):
                entries.append(
                    {"group": group, "lanes": number(np.array(weights) != 0) or 1, "weights": weights}
                )
            entries[-1]["ending"] = Ending.CONTINUE
            for entry in entries:
                entry["single"] = int(entry["lanes"].bit_count() == 1 and "ending" not in entry)
                ports["terms.valid"], ports["terms.payload"] = 1, entry
                await ports.edge
                while not ports["terms.ready"]:
                    await ports.edge
            ports["terms.valid"] = 0
            await ports.edge
            assert ports["finish"].valid
            for _ in range(unit.delay):
                await ports.edge
            state, wrong = expected.state, (ports["signs"] ^ number(expected.state)) % 2**memory.width
            assert not wrong, (
                f"query {case}, pass {count}: bit {wrong.bit_length() - 1} of the state is wrong"
            )


@cocotb.test
async def stability_counter(dut: Dut) -> None:
    ports, unit, rng = await start(dut, "stability")
    for case in (cases.random_case(rng, ODD, 3) for _ in range(30)):
        ports["settings"] = settings_of(case.memory)
        expected = fixed.recall(case.memory, case.queries)
        for index, state in enumerate(case.queries):
            run, may_end = 0, True
            for count, step in enumerate(fixed.trace(case.memory, state), 1):
                slot = {"valid": 1, "slot": index}
                found = await ports.pipe(
                    {
                        "plan": (0, [slot | {"passes": count, "run": run}]),
                        "finish": (1, [slot | {"ending": Ending.REVIEW}]),
                        "changed": (1, [(step.state != state).any()]),
                    },
                    {"progress": 1 + unit.delay, "reviewed": 2 + unit.delay, "review": 2 + unit.delay},
                )
                progress, ended = found["progress"][0], found["review"][0].task != Task.LATER
                where = f"query {index}, pass {count}"
                assert progress.valid and found["reviewed"][0], f"{where}: no answer"
                assert ended == (count == expected.iterations[index]), f"{where}: ended is {ended}"
                assert may_end or not ended, f"{where}: it ended with no warning"
                state, run, may_end = step.state, progress.run, progress.may_end
            assert progress.settled == expected.settled[index], f"query {index}: wrong settled flag"


@cocotb.test
async def gi_decoder(dut: Dut) -> None:
    ports, unit, rng = await start(dut, "gi_decoder")
    answers = set()
    for case in (cases.random_case(rng, ODD, 6, decoder="gi") for _ in range(30)):
        weights = case.memory.gi
        assert weights is not None
        ports["settings"] = settings_of(case.memory)
        blocks = grouped(np.arange(len(weights)), UNKNOWN)
        steps = [(block, plane) for block in blocks for plane in range(GI_PLANES)]
        for index, (state, expected) in enumerate(
            zip(case.queries, gi.answer(weights, case.queries), strict=True)
        ):
            distances = (gi.planes(weights) ^ state).sum(axis=2)
            found = await ports.pipe(
                {
                    "opens": (0, [1]),
                    "top": (0, [plane == 0 for _, plane in steps]),
                    "bottom": (
                        0,
                        [number((np.array(b) >= 0) & (plane == GI_PLANES - 1)) for b, plane in steps],
                    ),
                    "distances": (0, [distances[block, plane].tolist() for block, plane in steps]),
                    "labels": (0, [[{"number": max(label, 0)} for label in block] for block, _ in steps]),
                },
                {"answer": unit.delay},
            )
            answer = found["answer"][-1].number if found["answer"][-1].known else UNKNOWN
            assert answer == expected, f"query {index}: label {answer}, not {expected}"
            answers.add(answer)
    assert UNKNOWN in answers and len(answers) > 2

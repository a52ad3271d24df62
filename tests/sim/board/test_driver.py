"""The real driver against the virtual board, over both links."""

import os
import subprocess
import sys
from contextlib import suppress
from dataclasses import replace

import numpy as np
import pytest

from rcaam.boards import platforms
from rcaam.boards.driver import Board
from rcaam.boards.link import protocol, scripts, transport
from rcaam.boards.timing import link_queries_per_second
from rcaam.golden.errors import InputError, ToolError
from rcaam.golden.layout import registers, transactions
from rcaam.golden.layout.feed import Feed
from rcaam.golden.layout.packets import CoreOptions
from rcaam.golden.layout.timing import check_results
from rcaam.golden.recall import Memory, Settings, gi
from rcaam.model import Model
from rcaam.sim import cases
from rcaam.sim.board.virtual import VirtualBoard

GEOMETRY = platforms.find("icebreaker").build("default").geometry
rng = np.random.default_rng(2)
ROWS, LABELS = cases.coins(rng, 8, GEOMETRY.bits - 3), np.arange(8) % 4
MEMORY = Memory(ROWS, LABELS, Settings(limit=6, reject=0.5), gi.train(ROWS, LABELS))
QUERIES = cases.noisy(rng, ROWS, 300)
FEED = Feed(MEMORY, GEOMETRY)
IMAGE = FEED.image.tobytes()
serial_only = pytest.mark.parametrize("bench", ["serial"], indirect=True)

DAMAGE = {
    "dropped": lambda byte: b"",
    "corrupted": lambda byte: bytes([byte[0] ^ 0x10]),
    "repeated": lambda byte: byte * 2,
}


def check(board, queries=QUERIES):
    check_results(board.recall(queries), board.feed.recall(queries))


@pytest.mark.parametrize("state", [False, True])
@serial_only
def test_it_streams_at_ninety_percent_of_the_line(bench, state):
    queries = np.tile(QUERIES, (4, 1))
    with Board(replace(MEMORY, settings=Settings(limit=2)), bench.port, state) as board:
        assert board.geometry == GEOMETRY
        start = bench.board.clocks
        check(board, queries)
        byte_times = (bench.board.clocks - start) / 40
        rate = link_queries_per_second(board, queries)
        assert board.faults == 0
    assert len(queries) * (16 if state else 8) / byte_times > 0.9
    assert 0.9 < rate * (16 if state else 8) / 100_000 < 1


def test_no_queries_give_no_results(bench):
    with Board(MEMORY, bench.port) as board:
        assert len(board.recall(QUERIES[:0])) == 0


def test_rows_are_added_and_removed_without_a_rebuild(bench):
    with Board(MEMORY, bench.port) as board:
        for count in (3, 8, 1):
            board.load(Memory(ROWS[:count], LABELS[:count], Settings(decoder="winner")))
            check(board, QUERIES[:20])


def test_a_model_that_the_board_holds_is_not_sent_again(bench):
    Board(MEMORY, bench.port).close()
    with Board(MEMORY, bench.port) as board:
        assert board.loads == 0
        board.load(replace(MEMORY, settings=Settings(limit=2)))
        assert board.loads == 1


def test_a_read_of_many_words_gives_each(bench):
    with Board(None, bench.port) as board:
        reads = [
            protocol.read(protocol.LINK, 256),
            protocol.write(protocol.MODE),
            protocol.read(registers.ID, 2),
        ]
        words = board.persist(lambda: board.ask(reads * 2))
        assert words == 2 * ([protocol.LINK_ID] * 256 + [registers.CORE_ID] * 2)
        assert (board.faults, board.loads) == (0, 0)


def test_an_expectation_that_is_not_met_is_an_error_and_no_fault(bench):
    with Board(MEMORY, bench.port) as board:
        with pytest.raises(ToolError, match="the core holds another model"):
            board.run(transactions.holds(FEED.image + 1))
        check(board, QUERIES[:5])
        assert board.faults == 0


def test_a_model_too_big_is_refused_with_the_setting_that_fits(bench):
    wide = Memory(cases.coins(rng, 2, 300), np.arange(2), Settings(decoder="winner"))
    with pytest.raises(InputError, match=f"--bits {GEOMETRY.bits}"):
        Board(wide, bench.port)
    Board(MEMORY, bench.port).close()  # the port was let go


@pytest.mark.parametrize("direction", ["to_board", "to_host"])
@pytest.mark.parametrize("damage", DAMAGE)
@serial_only
def test_a_damaged_byte_anywhere_in_a_frame_is_recovered_from(bench, damage, direction, monkeypatch):
    monkeypatch.setattr(transport, "PATIENCE", 0.5)  # a damaged length leaves the board waiting for more
    with Board(MEMORY, bench.port, state=False) as board:
        for place in range(22):
            bench.after(place, direction, DAMAGE[damage])
            check(board, QUERIES[place : place + 2])
        bench.after(1500, direction, DAMAGE[damage])
        check(board)
        assert board.faults >= 10


@pytest.mark.parametrize("damage", DAMAGE)
@serial_only
def test_a_damaged_load_is_done_again(bench, damage):
    bench.after(len(IMAGE) // 2, "to_board", DAMAGE[damage])
    with Board(MEMORY, bench.port) as board:
        check(board, QUERIES[:20])
        assert board.faults == 1


@serial_only
def test_a_noisy_line_is_slow_but_right(bench):
    noise = np.random.default_rng(3)

    def wire(data):
        octets = np.frombuffer(data, np.uint8)
        return (octets ^ np.uint8(4) * (noise.random(len(data)) < 0.0005)).tobytes()

    with Board(MEMORY, bench.port) as board:
        bench.board.to_board = bench.board.to_host = wire
        check(board)
        assert board.faults


@pytest.mark.parametrize("button", ["reset", "press"])
@pytest.mark.parametrize("when", ["loading", "streaming", "idle"])
def test_a_button_at_any_time_never_brings_the_power_up_models_labels(bench, button, when):
    action = getattr(bench.board, button)
    if when == "loading":
        bench.after(len(IMAGE) // 2, "to_board", action=action)
    with Board(MEMORY, bench.port) as board:
        if when == "streaming":
            bench.after(300, "to_board", action=action)
        if when == "idle":
            bench.do(action)
        check(board, QUERIES[:150])
        assert board.faults >= 1


RECALL = protocol.Request(protocol.Operation.RECALL, protocol.QUERY, (b"\x01\x02",) * 40, 8).sent()
LOAD = b"".join(request.sent() for request in scripts.unattended(transactions.load(FEED.image)))
REPLAY = b"".join(request.sent() for request in scripts.replay([b"\x01"] * 8, laps=5000))
LEFTOVERS = {
    "in a header": RECALL[:3],
    "in an escape": bytes([protocol.ESCAPE]),
    "in a query": RECALL[:166],
    "in a load": LOAD[: len(LOAD) // 2],
    "queries behind half a load": LOAD[:26] + RECALL * 2,
    "in a replay": REPLAY,
}


@pytest.mark.parametrize("where", LEFTOVERS)
@serial_only
def test_the_next_host_gets_past_one_that_was_killed(bench, where):
    seen = []
    bench.board.to_board = lambda data: seen.extend(data) or data
    killed = os.open(bench.port, os.O_WRONLY | os.O_NOCTTY)
    sent = os.write(killed, protocol.RESTART + LEFTOVERS[where])
    while len(seen) < sent:
        bench.do(lambda: None)
    os.close(killed)
    with Board(MEMORY, bench.port) as board:
        check(board, QUERIES[:20])


@serial_only
def test_a_model_slower_than_the_line_still_gets_through(bench):
    rows = cases.coins(rng, GEOMETRY.rows, GEOMETRY.bits)
    slow = Memory(
        rows,
        np.arange(len(rows)) % 4,
        Settings(network="hcam", order=1, stability=8, limit=8, decoder="winner"),
    )
    with Board(slow, bench.port, state=False) as board:
        check(board, cases.noisy(rng, rows, 200))
        assert board.faults


@serial_only
def test_a_pulled_cable_is_a_clear_error(bench):
    with Board(MEMORY, bench.port) as board, pytest.raises(ToolError, match="the board was disconnected"):
        bench.after(1200, "to_board", action=bench.unplug)
        board.recall(QUERIES)


@serial_only
def test_a_board_that_falls_silent_is_given_up_and_can_come_back(bench, monkeypatch):
    with Board(MEMORY, bench.port) as board:
        bench.board.to_host = lambda data: b""
        with monkeypatch.context() as patch, pytest.raises(ToolError, match="it does not answer"):
            patch.setattr(transport, "PATIENCE", 0.1)
            board.recall(QUERIES[:5])
        bench.board.to_host = bytes
        check(board, QUERIES[:5])


@serial_only
def test_a_second_host_is_kept_out(bench):
    with Board(MEMORY, bench.port), pytest.raises(ToolError, match="another program is using it"):
        Board(MEMORY, bench.port)


@pytest.mark.parametrize("module, name", [(protocol, "LINK_ID"), (registers, "CORE_ID")])
def test_a_bitstream_of_another_version_is_refused(bench, monkeypatch, module, name):
    monkeypatch.setattr(module, name, getattr(module, name) + 1)
    with pytest.raises(ToolError, match=r"is version 0x5243\w+02, not 0x5243\w+03"):
        Board(MEMORY, bench.port)


def test_the_replay_counts_the_cores_own_cycles(bench):
    with Board(MEMORY, bench.port, state=False) as board:
        alone = np.mean([board.recall(query[None]).cycles[0] for query in QUERIES[:30]])
        timing = board.bench(QUERIES[:30])
        check(board, QUERIES[:20])
        assert board.faults == 0
    assert timing.latency_cycles == pytest.approx(alone + 3, abs=1)  # the ports add a beat at each end
    assert alone / GEOMETRY.slots < timing.cycles_per_query < alone


def test_a_replay_with_one_wrong_result_fails(bench, monkeypatch):
    right, wrong_bit = Feed.results, np.eye(10, 1, dtype=np.uint64) << np.uint64(33)
    monkeypatch.setattr(Feed, "results", lambda *args: right(*args) ^ wrong_bit)
    with Board(MEMORY, bench.port) as board, pytest.raises(ToolError, match="queries 0 to 9 do not give"):
        board.bench(QUERIES[:10])


def test_the_self_test_runs_only_on_the_power_up_model(bench, baked):
    def verdict():
        bench.do(bench.board.press)
        return bench.board.self_test

    assert bench.board.self_test == "off"
    assert verdict() == "passed"
    with Board(MEMORY, bench.port):
        assert verdict() == "skipped"
    bench.do(bench.board.reset)
    assert verdict() == "passed"
    with Board(Model.load(baked).memory, bench.port):  # it leaves the state option on
        assert verdict() == "passed"


@pytest.mark.parametrize("error, verdict", [(0, "passed"), (1, "failed")])
def test_the_self_tests_script_lights_red_for_one_wrong_label(bench, error, verdict):
    results = FEED.results(QUERIES[:8], CoreOptions())[:, 0].tolist()
    results[5] ^= error
    with Board(MEMORY, bench.port) as board, suppress(transport.Fault):
        board.ask(scripts.self_test(FEED, scripts.packets(FEED.pack(QUERIES[:8])), results))
    assert bench.board.self_test == verdict


def test_a_power_up_model_that_does_not_load_shows_red(rom):
    build = platforms.find("icebreaker").build("default")
    for broken in (bytes(len(rom)), rom[:200] + bytes([rom[200] ^ 1]) + rom[201:]):
        with VirtualBoard(build, broken) as board:
            assert board.self_test == "failed"


def test_the_driver_needs_no_amaranth():
    code = "import sys, rcaam.boards.driver; sys.exit('amaranth' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0

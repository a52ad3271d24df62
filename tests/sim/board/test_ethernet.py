"""The Ethernet port behind a real socket: with traffic that is not for it, and on a bad network."""

import threading
from contextlib import suppress

import numpy as np
import pytest

from rcaam.boards.driver import Board
from rcaam.boards.link import transport
from rcaam.boards.link.network import DEFAULT_ADDRESS, UDP_PORT, Purpose
from rcaam.boards.link.udp import ENVELOPE
from rcaam.golden.errors import ToolError
from rcaam.golden.layout.timing import check_results
from rcaam.golden.recall import Memory, Settings
from rcaam.sim import cases
from rcaam.sim.board import frames
from rcaam.sim.board.frames import ARP, BROADCAST, HOST_MAC, ICMP, IP, UDP, Ether, Raw

pytestmark = pytest.mark.parametrize("bench", ["ethernet"], indirect=True)

rng = np.random.default_rng(4)
ROWS = cases.coins(rng, 8, 16)
MEMORY, OTHER = (
    Memory(ROWS, labels, Settings(decoder="winner")) for labels in (np.arange(8) % 4, np.arange(8) // 2)
)
QUERIES = cases.noisy(rng, ROWS, 900)
BOARD_IP, BOARD_MAC, HOST_IP = str(DEFAULT_ADDRESS.ip), "02:52:a9:fe:52:43", "169.254.0.1"
HELLO = ENVELOPE.pack(Purpose.DATA, 77, 0)


def check(board, queries=QUERIES):
    check_results(board.recall(queries), board.feed.recall(queries))


def to_board(payload, ether=(), **ip):
    return (
        Ether(**{"src": HOST_MAC, "dst": BOARD_MAC, **dict(ether)})
        / IP(**{"src": HOST_IP, "dst": BOARD_IP, **ip})
        / payload
    )


def datagram(data=HELLO, **udp):
    return UDP(**{"sport": 40000, "dport": UDP_PORT, **udp}) / Raw(data)


def arp(**fields):
    return Ether(src=HOST_MAC, dst=BROADCAST) / ARP(
        **{"hwsrc": HOST_MAC, "psrc": HOST_IP, "pdst": BOARD_IP, **fields}
    )


def answers(bench, *sent):
    """The frames go in back to back. Scapy checks each that comes out."""
    pins, heard = bench.board.pins, []

    def exchange():
        for frame in sent:
            pins.send_frame(frame if isinstance(frame, bytes) else frames.on_the_wire(frame))
        pins.run(100)
        for _ in range(200):
            pins.run(2000)
            heard.extend(iter(pins.hear_frame, b""))
            if pins.state.quiet >= 2000:
                break

    bench.do(exchange)
    assert not pins.state.crowded
    return [frames.off_the_wire(wire) for wire in heard]


def test_it_ignores_all_other_traffic(bench):
    good = frames.on_the_wire(to_board(datagram()))
    ignored = {
        "another's ARP": arp(pdst="169.254.82.68"),
        "an ARP reply": arp(op=2),
        "ARP from another subnet": arp(psrc="192.0.2.1"),
        "another's hardware address": to_board(datagram(), {"dst": "02:52:a9:fe:52:44"}),
        "a broadcast": to_board(datagram(), {"dst": BROADCAST}),
        "a group as the sender": to_board(datagram(), {"src": BROADCAST}),
        "not IPv4": to_board(datagram(), {"type": 0x86DD}),
        "another's address": to_board(datagram(), dst="169.254.82.68"),
        "from beyond a router": to_board(datagram(), src="192.0.2.1"),
        "a ping from beyond a router": to_board(ICMP(), src="192.0.2.1"),
        "from the broadcast address": to_board(ICMP(), src="169.254.255.255"),
        "a bad IP checksum": to_board(datagram(), chksum=1),
        "IP options": to_board(datagram(), options=b"\1\1\1\1"),
        "a first fragment": to_board(datagram(), flags="MF"),
        "a later fragment": to_board(datagram(), frag=3),
        "longer than its frame": to_board(datagram(len=108), len=128),
        "shorter than its headers": to_board(ICMP(), len=20),
        "two lengths": to_board(datagram(len=30)),
        "a jumbo frame": to_board(datagram(HELLO + bytes(2500))),
        "TCP": to_board(datagram(), proto=6),
        "another port": to_board(datagram(dport=UDP_PORT + 1)),
        "no envelope": to_board(datagram(HELLO[:-1])),
        "an answer": to_board(datagram(ENVELOPE.pack(Purpose.REFUSED, 0, 0))),
        "a ping's reply": to_board(ICMP(type=0)),
        "a flipped bit": good[:55] + bytes([good[55] ^ 1]) + good[56:],
        "cut short": good[:-9],
        "a preamble alone": good[:8],
    }
    for name, frame in ignored.items():
        heard = answers(bench, frame, good)
        assert [frames.payload_of(answer)[:5] for answer in heard] == [b"\x83" + HELLO[1:5]], name


def bad_network(fault, share, seed):
    """Does `fault` to about that share of the frames."""
    chance, held = np.random.default_rng(seed), []

    def tap(wire):
        late, held[:] = held[:], []
        if chance.random() > share:
            return [wire, *late]
        if fault == "damaged":  # with the frame's own checks made good, as a faulty switch would
            frame, place = bytearray(wire[8:-4]), 42 + chance.integers(18)
            frame[min(place, 13 + Ether(bytes(frame)).len)] ^= 1 << chance.integers(8)
            return [frames.on_the_wire(bytes(frame))]
        held.extend([wire] * (fault in ("reordered", "repeated late")))
        return [*[wire] * {"repeated": 2, "repeated late": 1}.get(fault, 0), *late]

    return tap


@pytest.mark.parametrize("fault", ["lost", "repeated", "repeated late", "reordered", "damaged"])
def test_a_bad_network_is_slow_but_right(bench, fault):
    bench.board.cable.to_board, bench.board.cable.to_host = (
        bad_network(fault, 0.12, seed) for seed in (1, 2)
    )
    with Board(MEMORY, bench.port) as board:
        check(board, QUERIES[:400])
        assert (board.faults == 0) == fault.startswith("repeated") or fault == "reordered"


def test_a_lost_request_is_sent_again_with_no_restart(bench):
    with Board(MEMORY, bench.port, state=False) as board:
        for count in (900, 1):
            lost = iter([True])
            bench.board.cable.to_board = lambda wire, lost=lost: [] if next(lost, False) else [wire]
            check(board, QUERIES[:count])
        assert board.faults == 0


def test_a_whole_session_replayed_after_a_reset_is_refused(bench):
    cable, seen = bench.board.cable, []
    cable.to_board = lambda wire: seen.append(wire) or [wire]
    with Board(MEMORY, bench.port) as board:
        check(board, QUERIES[:5])
        bench.do(bench.board.reset)
        assert {frames.payload_of(answer)[0] for answer in answers(bench, *seen)} == {Purpose.REFUSED}
        check(board, QUERIES[:50])


def test_a_pulled_cable_is_given_up_and_can_come_back(bench, monkeypatch):
    cable = bench.board.cable
    with Board(MEMORY, bench.port) as board:
        plugged, cable.to_board = cable.to_board, lambda wire: []
        with monkeypatch.context() as patch, pytest.raises(ToolError, match="it does not answer"):
            patch.setattr(transport, "PATIENCE", 0.1)
            board.recall(QUERIES[:5])
        cable.to_board = plugged
        check(board, QUERIES[:5])
        bench.do(bench.unplug)
        with pytest.raises(ToolError, match="the board was disconnected"):
            board.recall(QUERIES[:5])


@pytest.mark.parametrize("second", ["port", "serial_port"])
def test_two_hosts_that_take_turns_each_get_their_own_labels(bench, second):
    with Board(MEMORY, bench.port) as one, Board(OTHER, getattr(bench.board, second)) as other:
        for board in (one, other, one):
            check(board, QUERIES[:20])
        assert one.loads == 3


def test_two_hosts_at_once_get_their_own_labels_or_an_error(bench):
    outcomes = []

    def host(memory):
        with suppress(ToolError), Board(memory, bench.port, state=False) as board:
            for start in range(0, 300, 100):
                queries = QUERIES[start : start + 100]
                outcomes.append(np.array_equal(board.recall(queries).label, board.feed.recall(queries).label))

    hosts = [threading.Thread(target=host, args=[memory]) for memory in (MEMORY, OTHER)]
    for thread in hosts:
        thread.start()
    for thread in hosts:
        thread.join(120)
    assert outcomes and all(outcomes) and not any(thread.is_alive() for thread in hosts)


def test_rows_are_taught_retired_and_read_back_and_survive_a_reset(bench):
    taught = cases.coins(rng, 2, 16)
    with Board(MEMORY, bench.port) as board:
        assert [board.store(taught[0], 3), board.store(taught[1], 1)] == [8, 9]
        board.retire(2)
        for loads in (1, 2):
            recall = board.recall(taught)
            assert (recall.label.tolist(), recall.row.tolist(), board.loads) == ([3, 1], [8, 9], loads)
            bits, labels = board.fetch(np.array([9, 0]))
            assert np.array_equal(bits, [taught[1], ROWS[0]]) and labels.tolist() == [1, 0]
            check(board, QUERIES[:40])
            bench.do(bench.board.reset)
    with Board(MEMORY, bench.port) as board:
        board.store(taught[0], 3)
    with Board(MEMORY, bench.port) as board:  # what another host taught is not taken for this model
        assert board.loads == 1

"""The speed of a board's link: the virtual board's in simulated time, and the driver's own in real time.

`line` runs the virtual board that the options describe. `driver` times the Python driver against a stand-in
on the loopback that answers from a table, and so costs far less than the driver does.
"""

import argparse
import multiprocessing
import socket
import threading
import time
import zlib
from functools import cache

import numpy as np

from rcaam.boards.driver import Board
from rcaam.boards.link import protocol, scripts
from rcaam.boards.link.network import DATAGRAM_BYTES, Purpose
from rcaam.boards.link.protocol import HEADER, WORD_BYTES, Operation
from rcaam.boards.link.udp import ENVELOPE
from rcaam.boards.timing import link_queries_per_second
from rcaam.cli.hardware import boards
from rcaam.golden.layout import registers
from rcaam.golden.layout.feed import Feed
from rcaam.golden.layout.geometry import PROFILES
from rcaam.golden.layout.packets import CoreOptions
from rcaam.golden.layout.timing import check_results
from rcaam.golden.recall import Bits, Memory
from rcaam.sim import cases
from rcaam.sim.board.virtual import VirtualBoard

LAPS = 200


def line(args: argparse.Namespace, memory: Memory, queries: Bits) -> None:
    design = boards.design(args)
    virtual = VirtualBoard(design.build, boards.rom(design.build, args.model), design.address)

    def run() -> None:
        while True:
            virtual.step(0.01)

    threading.Thread(target=run, daemon=True).start()
    for state in (False, True):
        with Board(memory, virtual.port, state) as board:
            rate = link_queries_per_second(board, queries[:: len(queries) // 100])
        print(f"final state {state}: {rate:,.0f} queries a second, {board.faults} faults")


def respond(server: socket.socket, feed: Feed, queries: Bits) -> None:
    """A board that already holds the model, and knows the result of each of these queries."""
    options = CoreOptions(ranking=True)
    results = dict(
        zip(scripts.packets(feed.pack(queries)), map(bytes, feed.results(queries, options)), strict=True)
    )
    described = zip(registers.DESCRIPTION, registers.describe(feed.geometry), strict=True)
    values = {register.address: value for register, value in described} | {
        protocol.LINK.address: protocol.LINK_ID,
        registers.ID.address: registers.CORE_ID,
        registers.STATUS.address: registers.STATUS.word.pack(ready=1, idle=1),
        registers.OPTIONS.address: registers.OPTIONS.word.pack(ranking=1),
        registers.CHECKSUM.address: int(feed.image[-1]),
    }

    @cache
    def recalled(body: bytes, size: int) -> bytes:
        return b"".join(results[body[start : start + size]] for start in range(0, len(body), size))

    while True:
        data, host = server.recvfrom(DATAGRAM_BYTES)
        kind, ticket, _ = ENVELOPE.unpack_from(data)
        answer = ENVELOPE.pack(
            Purpose.RESTARTED if kind == Purpose.RESTART else Purpose.SERVED, ticket, ticket + 1
        )
        data = data[ENVELOPE.size :]
        while data:
            start = HEADER.width // 8
            header = HEADER.unpack(int.from_bytes(data[:start], "little"))
            end = start + (header["last_packet"] + 1) * (size := header["last_byte"] + 1)
            reply = data[:1] + (
                recalled(data[start:end], size) if header["operation"] == Operation.RECALL else b""
            )
            reply += values.get(header["address"], 0).to_bytes(WORD_BYTES, "little")
            crc = zlib.crc32(reply) ^ int.from_bytes(data[end : end + WORD_BYTES], "little")
            answer, data = answer + reply + crc.to_bytes(WORD_BYTES, "little"), data[end + WORD_BYTES :]
        server.sendto(answer, host)


def driver(_: argparse.Namespace, memory: Memory, queries: Bits) -> None:
    feed = Feed(memory, PROFILES["default"])
    with socket.socket(socket.AF_INET, socket.SOCK_DGRAM) as server:
        server.bind(("127.0.0.1", 0))
        multiprocessing.Process(target=respond, args=(server, feed, queries), daemon=True).start()
        with Board(memory, "udp://{}:{}".format(*server.getsockname()), state=False) as board:
            check_results(board.recall(queries), feed.recall(queries))
            many = np.tile(queries, (LAPS, 1))
            wall, cpu = time.perf_counter(), time.process_time()
            board.recall(many)
            wall, cpu = time.perf_counter() - wall, time.process_time() - cpu
    print(f"{len(many) / wall:,.0f} a second, {len(many) / cpu:,.0f} a CPU-second, {board.faults} faults")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("what", choices=("line", "driver"), nargs="?", default="line")
    boards.add_design(parser)
    args = parser.parse_args()
    workload = cases.aircraft_workload(np.random.default_rng(0))
    {"line": line, "driver": driver}[args.what](args, workload.memory, workload.queries)


if __name__ == "__main__":
    main()

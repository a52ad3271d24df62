"""A board's top level in Verilator, with its UART behind a pseudo-terminal and its Ethernet behind a socket.

A bit on the serial line lasts the fewest clocks that the UART allows. Without Ethernet the link and the core
also share one clock, so the core has far less time for each query than on a real line. With it, each of the
three clocks runs at its real rate.
"""

import os
import select
import tty
from collections.abc import Callable
from contextlib import suppress
from ipaddress import IPv4Interface
from typing import TYPE_CHECKING, Self

import numpy as np
from numpy.typing import NDArray

from rcaam.boards.gateware.clocks import Clocks
from rcaam.boards.gateware.ethernet.rmii import RMII_HZ
from rcaam.boards.gateware.uart import MIN_CLOCKS_A_BIT
from rcaam.boards.link.network import DATAGRAM_BYTES
from rcaam.boards.link.protocol import BAUD_RATES
from rcaam.boards.platforms.target import Build
from rcaam.sim.board.pins import Pins, Trace, build_rig

if TYPE_CHECKING:
    from rcaam.sim.board.cable import Cable

CLOCKS_A_BYTE = 10 * MIN_CLOCKS_A_BIT
_STEP_BYTES = 32
"""The time between two looks at the host."""
_REST_CLOCKS = 4 * CLOCKS_A_BYTE
"""After this much quiet, nothing happens until the host or a button acts."""
_LISTENING_CLOCKS = 100_000
"""In a hurry, the longest wait for the next conversion, or for an event after the last."""
_SECOND = 0.005
"""See `Clocks`. A real second would take minutes here."""

Wire = Callable[[bytes], bytes]


class VirtualBoard:
    """Powered up, with its ROM's model loaded. It runs only within `step`, which one thread should call.

    `to_board` and `to_host` see every byte on the serial line, and may change them. `sound` is played into
    the ADC, a sample for each conversion, and in a `hurry` those come as fast as the core can listen.
    """

    def __init__(
        self,
        build: Build,
        rom: bytes,
        address: IPv4Interface | None = None,
        sound: NDArray[np.int16] | None = None,
        hurry: bool = True,
    ) -> None:
        core_hz, link_hz = build.clock_mhz * 1e6, RMII_HZ if address else MIN_CLOCKS_A_BIT * BAUD_RATES[0]
        baud = round(link_hz / MIN_CLOCKS_A_BIT)
        clocks = Clocks(core_hz, link_hz, baud, not address, _SECOND)
        self.pins = Pins(build_rig(build, clocks, address), rom, clocks, phy=bool(address))
        self._rest = _REST_CLOCKS + (DATAGRAM_BYTES if address else 0)  # a ping is copied a byte a clock
        self._awake = _LISTENING_CLOCKS if hurry else core_hz
        self._samples = 0 if sound is None else len(sound)
        if sound is not None:
            self.pins.play(sound, hurry)
        self.pulses: list[int] = []
        """The core's clock at each rise of the event pin."""
        self.conversions: list[int] = []
        """And at the start of each conversion of the sound."""
        # The far end stays open here too, so that the port outlives each host.
        self._near, self._far = os.openpty()
        tty.setraw(self._far)
        os.set_blocking(self._near, False)
        self.port = self.serial_port = os.ttyname(self._far)
        self.to_board: Wire = bytes
        self.to_host: Wire = bytes
        self.cable: Cable | None = None
        self._is_open = True
        self._settle()
        if address:
            from rcaam.sim.board import cable

            self.cable = cable.Cable(self.pins, address)
            self.port = self.cable.port
            self._settle()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        """To a host, the cables are pulled."""
        if self._is_open:
            self._is_open = False
            self.pins.close()
            os.close(self._near)
            os.close(self._far)
            if self.cable:
                self.cable.close()

    @property
    def clocks(self) -> int:
        """Of the core, so far. They stand still while the board waits for its host."""
        return self.pins.state.clocks

    @property
    def adc_faults(self) -> int:
        """The rules of the ADC's timing that have been broken, as `rcaam.sim.adc.FAULTS`."""
        return self.pins.state.adc_faults

    @property
    def self_test(self) -> str:
        return self.pins.state.self_test

    @property
    def playing(self) -> bool:
        """The ADC is taking the sound, or has only just finished."""
        state = self.pins.state
        return state.silent < (self._awake if state.position < self._samples else _LISTENING_CLOCKS)

    def step(self, wait: float) -> None:
        """Run for a moment or, if there is nothing to do, wait up to `wait` seconds for the host."""
        resting = self._resting and not self.playing
        hosts = [self._near, self.cable.fileno()] if self.cable else [self._near]
        if not select.select(hosts, [], [], wait if resting else 0)[0] and resting:
            return
        if (wanted := 2 * _STEP_BYTES - self.pins.send()) > 0:
            with suppress(BlockingIOError):
                self.pins.send(self.to_board(os.read(self._near, wanted)))
        if self.cable:
            self.cable.feed()
        self._run()

    def reset(self) -> None:
        self._run(reset=True)
        self._settle()

    def press(self) -> None:
        """The self-test button."""
        self._run(button=True)
        self._settle()

    @property
    def _resting(self) -> bool:
        return self.pins.state.quiet >= self._rest

    def _settle(self) -> None:
        self._run()
        while not self._resting:
            self._run()

    def _run(self, reset: bool = False, button: bool = False) -> None:
        self.pins.run(_STEP_BYTES * CLOCKS_A_BYTE, reset, button)
        if heard := self.pins.hear():
            with suppress(BlockingIOError):  # like a real bridge, it drops what no host collects
                os.write(self._near, self.to_host(heard))
        if self.cable:
            self.cable.drain()
        if self._samples:
            self.pulses += self.pins.trace(Trace.PULSES)
            self.conversions += self.pins.trace(Trace.CONVERSIONS)

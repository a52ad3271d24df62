"""Which cells the outputs depend on, what they are called, and which modules' ports they pass through."""

import re
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from itertools import count, groupby
from typing import NamedTuple

from amaranth.hdl import Fragment, Signal
from amaranth.hdl import _ir as ir
from amaranth.hdl import _nir as nir
from amaranth.lib import wiring

from rcaam.boards.export.verilog.logic import Logic, Value, cell_of, computed, outputs

CLOCKED = nir.FlipFlop | nir.SyncReadPort | nir.SyncWritePort
TOP = 0
_DIRECTIONS = {wiring.In: ir.PortDirection.Input, wiring.Out: ir.PortDirection.Output}


class ModulePort(NamedTuple):
    """A port of one Verilog module, and the nets that pass through it."""

    name: str
    nets: Value
    is_input: bool


class Names:
    """Gives each name out once, as a plain identifier."""

    def __init__(self) -> None:
        self.taken: set[str] = set()

    def __call__(self, stem: str, suffix: str = "") -> str:
        """A suffix such as `_q` says what kind of thing it is, and keeps it clear of every keyword."""
        stem = "_".join(re.findall("[A-Za-z0-9]+", stem))
        stem = stem if stem[:1].isalpha() else f"n{stem}"
        tries = (f"{stem}{copy if copy > 1 else ''}{suffix}" for copy in count(1))
        self.taken.add(name := next(name for name in tries if name not in self.taken))
        return name


class Circuit:
    """`modules` and `nets` hold only what the outputs depend on. Both go by index in the netlist."""

    def __init__(self, component: wiring.Component, name: str) -> None:
        members = component.signature.flatten(component)
        ports = {
            "__".join(map(str, path)): (Signal.cast(value), _DIRECTIONS[member.flow])
            for path, member, value in members
        }
        self.netlist = netlist = ir.build_netlist(Fragment.get(component, None), ports, name=name)
        self.sources: dict[int, tuple[Signal, int]] = {}
        """For a net, the signal that it drives, and which bit of it."""
        for late, net in netlist.connections.items():
            if net.is_cell:
                self.sources.setdefault(net, netlist.late_to_signal[late])
        signals = {id(signal): signal for signal, _ in self.sources.values()}
        self.states = dict(state for signal in signals.values() for state in self._states(signal))
        self.nets: dict[int, Value] = {}
        """The nets that each cell computes."""
        self.reads: dict[int, list[Value]] = {}
        """The values that each cell reads. Cell 0 stands for the outputs."""
        self._field_names: dict[int, list[str]] = {}
        self._trace()
        self.modules = self._ports(list(ports))
        """The ports of each module."""

    def name(self, value: Value) -> str | None:
        """A value is named after the smallest field of a signal that it drives, if it drives any."""
        if not (driven := [net for net in value if net in self.sources]):
            return None
        signal, _ = self.sources[driven[0]]
        fields = self.netlist.signal_fields[signal].items()
        holders = [(len(field.value), path) for path, field in fields if {*driven} <= {*field.value}]
        return _path(signal, min(holders, key=lambda holder: holder[0])[1] if holders else ())

    def module_name(self, index: int) -> str:
        top, *inner = self.netlist.modules[index].name
        return "__".join([top, *(re.sub(r"\W", "_", name) for name in inner)])

    def _states(self, signal: Signal) -> Iterator[tuple[Value, tuple[str, dict[int, str]]]]:
        """An enumeration names its numbers, and an `FSM` has a decoder that gives "name/number"."""
        for path, field in self.netlist.signal_fields[signal].items():
            names = dict(field.enum_variants or {})
            if not names and signal.decoder:
                with suppress(KeyError):  # the numbers past the last state
                    for number in range(2 ** len(signal)):
                        names[number] = signal.decoder(number).partition("/")[0]
            if names:
                yield tuple(field.value), (_path(signal, path), names)

    def _trace(self) -> None:
        """Works back from the outputs. A cell is looked at again whenever more of its bits are wanted."""
        cells, writers = self.netlist.cells, defaultdict(list)
        for index, cell in enumerate(cells):
            if isinstance(cell, nir.SyncWritePort):
                writers[cell.memory].append(index)
        self.reads[0] = [tuple(value) for value in self.netlist.top.ports_o.values()]
        pending = {0}
        while pending:
            index = pending.pop()
            if index:
                log = _ReadLog(self.netlist)
                if isinstance(cells[index], CLOCKED):
                    log.clocked(self.nets[index], "")
                else:
                    log.expression(self.nets[index])
                self.reads[index] = log.values
            wanted = set().union(*self.reads[index])
            for writer in writers.get(getattr(cells[index], "memory", None), ()):
                wanted.update(outputs(writer, 1))  # a write port has no net, so it is given one
            for source, run in groupby(sorted(wanted), cell_of):
                before = self.nets.get(source, ())
                nets = [*run, *before[:1], *before[-1:]]
                if source and (now := computed(cells[source], min(nets), max(nets))) != before:
                    self.nets[source] = now
                    pending.add(source)

    def _ports(self, order: list[str]) -> dict[int, list[ModulePort]]:
        """A net crosses every module that holds its cell or its reader, but not both."""
        netlist = self.netlist
        ancestry: list[list[int]] = []  # each module's ancestors and itself
        for index, module in enumerate(netlist.modules):
            ancestry.append([*(ancestry[module.parent] if index else []), index])
        used: dict[int, set[int]] = defaultdict(set)
        for index, values in self.reads.items():
            used[netlist.cells[index].module_idx].update(*values)
        crossing: dict[int, set[int]] = {module: set() for user in used for module in ancestry[user]}
        for user, nets in used.items():
            for cell, run in groupby(sorted(nets - {0, 1}), cell_of):
                bits = list(run)
                for module in set(ancestry[user]) ^ set(ancestry[netlist.cells[cell].module_idx]):
                    crossing[module].update(bits)
        top = netlist.top
        ends = {n: ModulePort(n, outputs(0, at + width)[at:], True) for n, (at, width) in top.ports_i.items()}
        ends |= {name: ModulePort(name, tuple(value), False) for name, value in top.ports_o.items()}
        found = {module: self._bundle(nets, module, ancestry) for module, nets in crossing.items()}
        clock_and_reset = [name for name in ends if name not in order]
        return found | {TOP: [ends[name] for name in clock_and_reset + order]}

    def _bundle(self, nets: set[int], module: int, ancestry: list[list[int]]) -> list[ModulePort]:
        """A port for each field of a signal. Its name starts with the module that drives it, if another."""
        groups: dict[tuple[int, int, str], list[int]] = defaultdict(list)
        for net in sorted(nets):
            home = self.netlist.cells[cell_of(net)].module_idx
            signal, bit = self.sources[net]
            groups[home, id(signal), self._fields(signal)[bit]].append(net)
        names, ports = Names(), []
        for (home, _, name), group in groups.items():
            is_input = module not in ancestry[home]
            origin = "" if home in (module, TOP) else self.netlist.modules[home].name[-1]
            stem = name if origin.startswith(name) else f"{origin} {name}"
            ports.append(ModulePort(names(stem, "_i" if is_input else "_o"), tuple(group), is_input))
        return sorted(ports, key=lambda port: (not port.is_input, port.name not in ("clk_i", "rst_i")))

    def _fields(self, signal: Signal) -> list[str]:
        """For each bit, the name of its field. An array counts as one field."""
        if id(signal) not in self._field_names:
            names: dict[int, str] = {}
            for path, field in self.netlist.signal_fields[signal].items():  # each field before its own
                if all(isinstance(step, str) for step in path):
                    names |= dict.fromkeys(field.value, _path(signal, path))
            self._field_names[id(signal)] = [names[net] for net in self.netlist.signals[signal]]
        return self._field_names[id(signal)]


class _ReadLog(Logic):
    """Notes what a cell reads."""

    def __init__(self, netlist: nir.Netlist) -> None:
        super().__init__(netlist, {})
        self.values: list[Value] = []

    def read(self, value: Value, state: Value = ()) -> str:
        self.values.append(tuple(value))
        return ""

    def memory(self, index: int) -> str:
        return ""

    def wire(self, test: str) -> str:
        return ""


def _path(signal: Signal, path: tuple[str | int, ...]) -> str:
    return "_".join([signal.name, *map(str, path)])

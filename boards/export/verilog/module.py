"""The text of one module."""

import textwrap
from collections import Counter
from collections.abc import Iterator, Mapping
from itertools import groupby

from amaranth.hdl import _nir as nir

from rcaam.boards.export.verilog import logic
from rcaam.boards.export.verilog.circuit import CLOCKED, TOP, Circuit, Names
from rcaam.boards.export.verilog.logic import Logic, Value, cell_of, join, literal, select
from rcaam.hdl.parts.registers import COPY

Attributes = Mapping[str, str | int]

_COLUMNS = 110
_LONGEST_OPERAND = 80
"""An expression of more characters gets a wire of its own."""
_LONGEST_LOOP = 128
"""The most words that one `initial` block fills. Yosys's time grows with the square of that."""


class ModuleText(Logic):
    """Names end in `_i` and `_o` for ports, `_q` for registers, `_w` for wires and `_mem` for memories.

    An operator with no name of its own and one reader is written where it is read. Bits that have to be
    computed though nothing reads them, such as the low bits of a rounded sum, are listed in `unused`.
    """

    def __init__(self, circuit: Circuit, index: int, top_attributes: Mapping[str, Attributes]) -> None:
        super().__init__(circuit.netlist, circuit.states)
        self.circuit, self.index, self.name = circuit, index, circuit.module_name(index)
        self.ports, self.attributes = circuit.modules[index], top_attributes if index == TOP else {}
        self.names = Names()
        self.names.taken |= {port.name for port in self.ports}
        self.places: dict[int, tuple[str, int]] = {}
        """For a net, its vector and its bit there."""
        self.vectors: dict[str, Value] = {}
        """The nets of each input, wire and register, by its name."""
        self.seen: set[int] = set()
        """The nets that have been read."""
        self.memories: dict[int, str] = {}
        """The name of each memory, by its cell."""
        self.constants: dict[str, str] = {}
        """The `localparam` line of each state's name."""
        self.arms: dict[str, str] = {}
        """The wire that holds each condition of a wide case."""
        self.registers: set[str] = set()
        self.declarations: list[str] = []
        self.body: list[str] = []
        self._undriven = {port.name: port.nets for port in self.ports if not port.is_input}
        self._write_module()

    def __str__(self) -> str:
        def port(name: str, nets: Value, is_input: bool) -> str:
            kind = "input wire" if is_input else "output reg" if name in self.registers else "output wire"
            marks = "".join(f"    {line}\n" for line in _attributes(self.attributes.get(name, {})))
            return f"{marks}    {kind} {_range(len(nets))}{name}"

        ports = ",\n".join(port(*each) for each in self.ports)
        blocks = [sorted(self.constants.values()), self.declarations, self.body]
        text = "\n".join("".join(map(_indented, block)) for block in blocks if block)
        own = (self.cells[index] for index in self.circuit.netlist.modules[self.index].cells)
        is_copy = any(isinstance(cell, nir.FlipFlop) and COPY in cell.attributes for cell in own)
        head = '(* keep_hierarchy = "yes" *)\n' if is_copy else ""
        return f"{head}module {self.name} (\n{ports}\n);\n{text.rstrip()}\nendmodule\n"

    def read(self, value: Value, state: Value = ()) -> str:
        if logic.is_constant(value) and (name := self._state(value, tuple(state))):
            return name
        return join([self._run(run) for run in self._runs(tuple(value))])

    def memory(self, index: int) -> str:
        if index not in self.memories:
            cell = self.cells[index]
            self.memories[index] = name = self.names(cell.name, "_mem")
            self.declarations += _attributes(cell.attributes)
            self.declarations.append(f"reg {_range(cell.width)}{name}[0:{cell.depth - 1}];")
            self.declarations += self._contents(name, cell)
        return self.memories[index]

    def wire(self, test: str) -> str:
        if test not in self.arms:
            self.arms[test] = self.names("arm", "_w")
            self.declarations.append(f"wire {self.arms[test]};")
            self.body.append(f"assign {self.arms[test]} = {test};")
        return self.arms[test]

    def _write_module(self) -> None:
        circuit = self.circuit
        for port in self.ports:
            if port.is_input:
                self._place(port.name, port.nets)
        submodules = circuit.netlist.modules[self.index].submodules
        children = [child for child in submodules if child in circuit.modules]
        for child in children:
            for port in circuit.modules[child]:
                if not port.is_input:
                    self._declare(f"{self._instance(child)} {port.name[:-2]}", port.nets, "wire")
        named = self._declare_cells()
        for index, name in sorted(named.items(), key=lambda item: isinstance(self.cells[item[0]], CLOCKED)):
            if isinstance(self.cells[index], CLOCKED):
                self._always(index, name)
            else:
                self.body.append(f"assign {name} = {self.expression(circuit.nets[index])};")
        for child in children:
            self._instantiate(child)
        self.body += ["", *(f"assign {name} = {self.read(nets)};" for name, nets in self._undriven.items())]
        if spare := tuple(net for net in self.places if net not in self.seen):
            self.body.append(f"wire unused = &{self.read((*spare, 0))};")

    def _declare_cells(self) -> dict[int, str]:
        """The name of each cell that gets a statement of its own. A write port's is empty."""
        circuit = self.circuit
        own = [cell for cell in circuit.netlist.modules[self.index].cells if cell in circuit.nets]
        reads = [value for cell in own for value in circuit.reads[cell]]
        readers = Counter(cell for value in reads for cell, _ in groupby(value, cell_of))
        runs = {tuple(run) for value in reads for _, run in groupby(value, cell_of)}
        named = {}
        for index in own:
            cell, nets = self.cells[index], circuit.nets[index]
            name, read_whole_once = circuit.name(nets), readers[index] == 1 and nets in runs
            if isinstance(cell, nir.SyncWritePort):
                named[index] = ""
            elif isinstance(cell, nir.SyncReadPort):
                named[index] = self._declare(f"{self.cells[cell.memory].name} word", nets, "reg")
            elif name or not read_whole_once or not logic.is_self_contained(cell):
                kind = "reg" if isinstance(cell, CLOCKED) else "wire"
                named[index] = self._declare(name or "t", nets, kind)
        return named

    def _place(self, name: str, nets: Value) -> None:
        self.vectors[name] = nets
        self.places |= {net: (name, bit) for bit, net in enumerate(nets)}

    def _declare(self, stem: str, nets: Value, kind: str) -> str:
        """An output port with just these nets serves as their vector."""
        if name := next((name for name, value in self._undriven.items() if value == nets), None):
            self.seen.update(self._undriven.pop(name))
        else:
            name = self.names(stem, "_q" if kind == "reg" else "_w")
            if nets[0] in self.circuit.sources and self.cells[cell_of(nets[0])].module_idx == self.index:
                self.declarations += _attributes(self.circuit.sources[nets[0]][0].attrs)
            self.declarations.append(f"{kind} {_range(len(nets))}{name};")
        if kind == "reg":
            self.registers.add(name)
        self._place(name, nets)
        return name

    def _always(self, index: int, name: str) -> None:
        cell, own = self.cells[index], self.circuit.nets[index]
        edge, lines = self.clocked(own, name)
        self.body.append("")
        if isinstance(cell, nir.FlipFlop):
            start = self.read(logic.constant(cell.init, len(own)), own)
            self.body.append(f"initial {name} = {start};")
        elif name:  # not every RAM can start its read register, so only a simulator does
            self.body += ["`ifndef SYNTHESIS", f"initial {name} = {literal(0, len(own))};", "`endif"]
        if len(lines) == 1:
            self.body.append(f"always @({edge}) {lines[0]}")
        else:
            self.body += [f"always @({edge}) begin", *(f"  {line}" for line in lines), "end"]

    def _contents(self, name: str, cell: nir.Memory) -> Iterator[str]:
        start = 0
        for word, run in groupby(word % 2**cell.width for word in cell.init):
            stop, value = start + len(list(run)), literal(word, cell.width)
            for first in range(start, stop, _LONGEST_LOOP):
                last = min(stop, first + _LONGEST_LOOP)
                loop = f"integer n; for (n = {first}; n < {last}; n = n + 1) {name}[n] = {value};"
                if last - first > 1:
                    yield f"initial begin : {self.names('fill', '_b')} {loop} end"
                else:
                    yield f"initial {name}[{first}] = {value};"
            start = stop

    def _instance(self, child: int) -> str:
        return self.circuit.module_name(child).removeprefix(f"{self.name}__")

    def _instantiate(self, child: int) -> None:
        pins = [
            f"    .{port.name}({self.read(port.nets) if port.is_input else self.places[port.nets[0]][0]})"
            for port in self.circuit.modules[child]
        ]
        head = f"{self.circuit.module_name(child)} u_{self._instance(child)} ("
        self.body += ["", head, *(f"{pin}," for pin in pins[:-1]), pins[-1], ");"]

    def _state(self, value: Value, state: Value) -> str | None:
        register, numbers = self.states.get(state, ("", {}))
        if (number := logic.number(value)) not in numbers:
            return None
        name = Names()(f"{register} {numbers[number]}").upper()
        line = f"localparam {_range(len(value))}{name} = {literal(number, len(value))};"
        return name if self.constants.setdefault(name, line) == line else None

    def _runs(self, value: Value) -> Iterator[Value]:
        """Cuts a value into constants, slices of one vector or expression, and repeats of one net."""
        start = 0
        while start < len(value):
            first, stop = value[start], start + 1
            if first < 2:
                while stop < len(value) and value[stop] < 2:
                    stop += 1
            elif value[stop : stop + 1] == (first,) and first in self.places:
                while stop < len(value) and value[stop] == first:
                    stop += 1
            elif first in self.places:
                name, bit = self.places[first]
                while stop < len(value) and self.places.get(value[stop]) == (name, bit + stop - start):
                    stop += 1
            else:
                stop = start + len(self.circuit.nets[cell_of(first)])
            yield value[start:stop]
            start = stop

    def _run(self, run: Value) -> str:
        if run[0] < 2:
            return literal(logic.number(run), len(run))
        if run[0] not in self.places:
            text = self.expression(run)
            if len(text) <= _LONGEST_OPERAND:
                return f"({text})"
            self.body.append(f"assign {self._declare('t', run, 'wire')} = {text};")
        self.seen.update(run)
        name, bit = self.places[run[0]]
        if len(run) > 1 and run[1] == run[0]:
            return f"{{{len(run)}{{{self._run(run[:1])}}}}}"
        return name + select(len(self.vectors[name]), bit, bit + len(run))


def _range(width: int) -> str:
    return f"[{width - 1}:0] " if width > 1 else ""


def _attributes(attributes: Attributes) -> list[str]:
    quoted = {name: f'"{value}"' if isinstance(value, str) else value for name, value in attributes.items()}
    return [f"(* {name} = {value} *)" for name, value in quoted.items()]


def _indented(line: str) -> str:
    if not line or line[0] == "`":
        return f"{line}\n"
    if len(line) + 2 <= _COLUMNS:
        return f"  {line}\n"
    rest = " " * (len(line) - len(line.lstrip()) + 6)
    return textwrap.fill(f"  {line}", _COLUMNS, subsequent_indent=rest, break_long_words=False) + "\n"

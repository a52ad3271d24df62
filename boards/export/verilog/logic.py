"""One cell as Verilog. Both sides of each operator have one width, so Verilog never extends or cuts."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import accumulate, groupby, pairwise
from typing import NamedTuple

from amaranth.hdl import _nir as nir

Value = tuple[int, ...]
"""Nets, lowest bit first. Nets 0 and 1 are the constants; any other is a cell's index and one of its bits."""
States = Mapping[Value, tuple[str, dict[int, str]]]
"""For each value that holds a state, its name and the name of each number."""

_BIT_FIELD = 16
_REDUCTIONS = {"b": "|", "r|": "|", "r&": "&", "r^": "^"}
_BITWISE = ("~", "&", "|", "^", "m")
_RIGHT_SHIFTS = ("u>>", "s>>")
_WIDE_CASE = 4
"""From this many arms, a `Switch` is a flat AND-OR, since a chain of choices would be slower."""


def cell_of(net: int) -> int:
    return net >> _BIT_FIELD


def bit_of(net: int) -> int:
    return net % 2**_BIT_FIELD


def outputs(cell: int, width: int) -> Value:
    return tuple(range(cell << _BIT_FIELD, (cell << _BIT_FIELD) + width))


def is_constant(value: Value) -> bool:
    return max(value, default=0) < 2


def number(value: Value, unknown: int = 0) -> int:
    """The value, with each bit that is no constant taken as `unknown`."""
    return sum((net if net < 2 else unknown) << bit for bit, net in enumerate(value))


def constant(value: int, width: int) -> Value:
    return tuple(value >> bit & 1 for bit in range(width))


def literal(value: int, width: int) -> str:
    if width == 1:
        return f"1'b{value}"
    return f"{width}'d{value}" if value < 1024 else f"{width}'h{value:x}"


def select(width: int, start: int, stop: int) -> str:
    """What follows the name of a vector, to pick these bits."""
    if stop - start == width:
        return ""
    return f"[{start}]" if stop - start == 1 else f"[{stop - 1}:{start}]"


def join(parts: Sequence[str]) -> str:
    """The parts side by side, given lowest first."""
    return parts[0] if len(parts) == 1 else f"{{{', '.join(reversed(parts))}}}"


def computed(cell: nir.Cell, lowest: int, highest: int) -> Value:
    """The nets that a cell must compute, so that those from `lowest` to `highest` are right."""
    operator = cell.operator if isinstance(cell, nir.Operator) else None
    if operator in _BITWISE:
        return tuple(range(lowest, highest + 1))
    if isinstance(cell, nir.Part):
        return outputs(cell_of(lowest), max(len(cell.value), cell.width))
    whole = operator in _RIGHT_SHIFTS or isinstance(cell, nir.SyncReadPort | nir.AsyncReadPort)
    return outputs(cell_of(lowest), cell.width if whole else bit_of(highest) + 1)


def is_self_contained(cell: nir.Cell) -> bool:
    """Whether its expression may stand inside another. A signed shift or a product would change there."""
    return isinstance(cell, nir.Operator) and cell.operator not in ("*", "s>>")


class _Step(NamedTuple):
    """An assignment of `value` to the bits from `start`, if the net `when` is 1."""

    when: int
    start: int
    value: Value


class Logic:
    """A subclass says how a value is read. `Circuit` logs those reads to learn what a cell needs."""

    def __init__(self, netlist: nir.Netlist, states: States) -> None:
        self.cells, self.states = netlist.cells, states

    def read(self, value: Value, state: Value = ()) -> str:
        """The value as an operand. A constant takes its name from `state`, if that is a state register."""
        raise NotImplementedError

    def memory(self, index: int) -> str:
        """The name of a memory."""
        raise NotImplementedError

    def wire(self, test: str) -> str:
        """The name of a new wire that holds this condition."""
        raise NotImplementedError

    def expression(self, own: Value) -> str:
        """The `computed` nets of a cell with no clock."""
        width = len(own)
        match cell := self.cells[cell_of(own[0])]:
            case nir.Operator():
                bits = slice(bit_of(own[0]), bit_of(own[-1]) + 1)
                return self._operator(cell.operator, [tuple(value) for value in cell.inputs], bits)
            case nir.Part():
                value = tuple(cell.value)
                value += (value[-1] if cell.value_signed else 0,) * (width - len(value))
                return self._shift("s>>" if cell.value_signed else "u>>", value, cell.offset, cell.stride)
            case nir.AssignmentList():
                steps = _steps(cell, width)
                edges = {0, width} | {s.start for s in steps} | {s.start + len(s.value) for s in steps}
                choices = [self._choice(cell.default[a:b], a, steps) for a, b in pairwise(sorted(edges))]
                return join(choices)
            case nir.AsyncReadPort():
                return self._word(cell)
        raise NotImplementedError(f"the export cannot write {cell!r}")

    def clocked(self, own: Value, name: str) -> tuple[str, list[str]]:
        """The clock edge and the statements of a register or memory port. The last assignment wins."""
        cell = self.cells[cell_of(own[0])]
        if isinstance(cell, nir.FlipFlop):
            if cell.arst != 0:
                raise NotImplementedError("the export has no asynchronous reset")
            lines = list(self._register(cell, own, name))
        elif isinstance(cell, nir.SyncWritePort):
            lines = list(self._write(cell, self._word(cell), []))
        else:
            enabled = self._terms(cell.en)
            lines = [_guarded(enabled, f"{name} <= {self._word(cell)};")]
            for writer in (self.cells[port] for port in cell.transparent_for):
                same = self._comparison("==", cell.addr, writer.addr)
                lines += self._write(writer, name, [*enabled, same])
        return f"{cell.clk_edge}edge {self.read((cell.clk,))}", lines

    def _operator(self, operator: str, inputs: list[Value], bits: slice) -> str:
        a, b = inputs[0], inputs[-1]
        if operator in _REDUCTIONS:
            return f"{_REDUCTIONS[operator]}{self.read(a)}" if a else literal(int(operator == "r&"), 1)
        if operator == "m":
            return f"{self.read(a)} ? {self.read(inputs[1][bits])} : {self.read(b[bits])}"
        if len(inputs) == 1:
            return f"{operator}{self.read(a[bits])}"
        if operator in ("<<", *_RIGHT_SHIFTS):
            return self._shift(operator, a[bits], b)
        if operator == "*":
            return self._product(a[bits], b[bits])
        if operator in ("+", "-", "&", "|", "^"):
            return f"{self.read(a[bits])} {operator} {self.read(b[bits])}"
        return self._comparison(operator, a, b)

    def _comparison(self, operator: str, a: Value, b: Value) -> str:
        sign = operator.lstrip("us")
        if sign not in ("==", "!=", "<", ">", "<=", ">="):
            raise NotImplementedError(f"the export cannot write the operator {sign}")
        if not a:
            return literal(int(sign in ("==", "<=", ">=")), 1)
        if operator[0] == "s":
            return f"$signed({self.read(a)}) {sign} $signed({self.read(b)})"
        if operator[0] == "u":  # the constant bits may decide it, as in `x >= 0`
            small, large = (a, b) if sign in ("<", ">=") else (b, a)
            always, never = number(small, 1) < number(large), number(small) >= number(large, 1)
            if always or never:
                return literal(int(always != sign.endswith("=")), 1)
        return f"{self.read(a, b)} {sign} {self.read(b, a)}"

    def _shift(self, operator: str, value: Value, amount: Value, stride: int = 1) -> str:
        if stride.bit_count() == 1:
            by = self.read((0,) * (stride.bit_length() - 1) + tuple(amount) or (0,))
        else:
            width = len(amount) + stride.bit_length()
            by = f"({self.read(tuple(amount) + (0,) * stride.bit_length())} * {literal(stride, width)})"
        if operator == "s>>":
            return f"$signed({self.read(value)}) >>> {by}"
        return f"{self.read(value)} {operator[-2:]} {by}"

    def _product(self, a: Value, b: Value) -> str:
        """Synthesis sizes a multiplier by its operands, so here they lose their extension.

        The casts keep an operand that is an expression at its own width.
        """
        signed = a[-1] != 0 or b[-1] != 0

        def operand(value: Value) -> str:
            while len(value) > 1 and value[-1] == (value[-2] if signed else 0):
                value = value[:-1]
            return f"${'signed' if signed else 'unsigned'}({_bare(self.read(value))})"

        return f"{operand(a)} * {operand(b)}"

    def _choice(self, default: Value, start: int, steps: list[_Step]) -> str:
        """Bits that every step assigns wholly or not at all. There is no `always @*`, which may not start."""
        own = [
            _Step(step.when, 0, step.value[start - step.start :][: len(default)])
            for step in steps
            if step.start <= start < step.start + len(step.value)
        ]
        text = ""
        for terms, _, value in self._actions(own[::-1], ()):
            if not terms:
                return text + value
            text += f"{' && '.join(terms)} ? {value} : "
        return text + self.read(default)

    def _register(self, cell: nir.FlipFlop, own: Value, name: str) -> Iterator[str]:
        default, steps = tuple(cell.data[: len(own)]), []
        source = self.cells[cell_of(default[0])]
        # Amaranth makes the cell with a register's assignments just before the register.
        beside = source.module_idx == cell.module_idx and default == outputs(cell_of(own[0]) - 1, len(own))
        if beside and isinstance(source, nir.AssignmentList):
            default, steps = source.default[: len(own)], _steps(source, len(own))
        if default != own or not steps:
            yield f"{name} <= {_bare(self.read(default, own))};"
        for terms, step, value in self._actions(steps, own):
            bits = select(len(own), step.start, step.start + len(step.value))
            yield _guarded(terms, f"{name}{bits} <= {_bare(value)};")

    def _actions(self, steps: list[_Step], own: Value) -> Iterator[tuple[list[str], _Step, str]]:
        """Each step with its condition and its value as text. The arms of a wide case become one step."""
        for (switch, start, width), run in groupby(steps, lambda s: (cell_of(s.when), s.start, len(s.value))):
            arms, state = list(run), own[start : start + width]
            if switch and len({arm.when for arm in arms}) == len(arms) >= _WIDE_CASE:
                whens = [self.wire(" && ".join(self._terms(arm.when) or [literal(1, 1)])) for arm in arms]
                values = [
                    f"{{{width}{{{when}}}}} & {self.read(arm.value, state)}"
                    for when, arm in zip(whens, arms, strict=True)
                ]
                yield [f"({' || '.join(whens)})"], arms[0], f"({' | '.join(values)})"
            else:
                yield from ((self._terms(arm.when), arm, self.read(arm.value, state)) for arm in arms)

    def _terms(self, net: int) -> list[str]:
        """What must all hold for the net to be 1. An arm of an `If` or `Switch` yields to earlier ones."""
        switch = self.cells[cell_of(net)]
        if not isinstance(switch, nir.PriorityMatch):
            return [] if net == 1 else [self.read((net,))]
        *earlier, own = (self.cells[cell_of(arm)] for arm in switch.inputs[: bit_of(net) + 1])
        tested = isinstance(own, nir.Matches)
        rivals = [arm for arm in earlier if not tested or _may_both_match(arm, own)]
        terms = self._terms(switch.en) + [self._matches(arm, False) for arm in rivals]
        return [*terms, self._matches(own, True)] if tested else terms

    def _matches(self, arm: nir.Cell, wanted: bool) -> str:
        """An arm with no test is a default, which always matches."""
        tests = []
        for pattern in arm.patterns if isinstance(arm, nir.Matches) else [""]:
            fixed = [(arm.value[bit], int(digit)) for bit, digit in enumerate(pattern[::-1]) if digit != "-"]
            nets, digits = tuple(net for net, _ in fixed), tuple(digit for _, digit in fixed)
            if len(nets) == 1 and nets not in self.states:
                tests.append("!" * (digits[0] != wanted) + self.read(nets))
            else:
                tests.append(self._comparison("==" if wanted else "!=", nets, digits))
        if len(tests) < 2:
            return tests[0] if tests else literal(int(not wanted), 1)
        return f"({(' || ' if wanted else ' && ').join(tests)})"

    def _word(self, port: nir.Cell) -> str:
        return f"{self.memory(port.memory)}[{self.read(port.addr or (0,))}]"

    def _write(self, port: nir.SyncWritePort, target: str, terms: list[str]) -> Iterator[str]:
        start = 0
        for enable, run in groupby(port.en):
            stop = start + len(list(run))
            statement = f"{target}{select(len(port.en), start, stop)} <= {self.read(port.data[start:stop])};"
            yield _guarded(terms + self._terms(enable), statement)
            start = stop


def _steps(cell: nir.AssignmentList, width: int) -> list[_Step]:
    inside = (step for step in cell.assignments if step.start < width and step.value)
    return [_Step(step.cond, step.start, step.value[: width - step.start]) for step in inside]


def _guarded(terms: list[str], statement: str) -> str:
    return f"if ({_bare(' && '.join(terms))}) {statement}" if terms else statement


def _bare(text: str) -> str:
    """The text without any pair of brackets round the whole of it."""
    depths = accumulate((letter == "(") - (letter == ")") for letter in text[:-1])
    return text[1:-1] if text.startswith("(") and all(depths) else text


def _may_both_match(arm: nir.Cell, other: nir.Matches) -> bool:
    return not isinstance(arm, nir.Matches) or any(
        all({x, y} != {"0", "1"} for x, y in zip(one, two, strict=True))
        for one in arm.patterns
        for two in other.patterns
    )

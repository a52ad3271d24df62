"""Reaches the signals inside a component, so that proofs and cover points need no hooks in the gateware."""

from amaranth import Const, Elaboratable, Fragment, Shape, Signal, Value
from amaranth.build import Platform
from amaranth.lib import wiring


class Inside(Elaboratable):
    """Stands in for the component as a submodule. A path names submodules, and then a signal.

    Amaranth names a signal after its variable, but not in `a, b = Signal(), Signal()`.
    """

    def __init__(self, component: wiring.Component) -> None:
        self.fragment = Fragment.get(component, None)

    def elaborate(self, platform: Platform | None) -> Fragment:
        return self.fragment

    def __getitem__(self, path: str) -> Signal:
        return self._find(path)[2]

    def unit(self, path: str) -> wiring.Component:
        """The submodule at this path, for its ports."""
        origins = self._module(path.split(".")).origins
        return next(origin for origin in origins if type(origin).__module__.startswith("rcaam"))

    def word(self, path: str, address: Value) -> Signal:
        """What the memory at this path holds there, through a read port of its own."""
        memory = self._module(path.split("."))
        word = Signal(Shape.cast(memory._data.shape).width)
        memory.read_port(domain="comb", addr=address, data=word, en=Const(1), transparent_for=())
        return word

    def force(self, path: str, value: int) -> None:
        """Plant a fault: the signal is stuck at this value."""
        fragment, domain, signal = self._find(path)
        fragment.add_statements(domain, signal.eq(value))

    def _module(self, names: list[str]) -> Fragment:
        fragment = self.fragment
        for name in names:
            fragment = fragment.find_subfragment(name)
        return fragment

    def _find(self, path: str) -> tuple[Fragment, str, Signal]:
        *modules, name = path.split(".")
        fragment = self._module(modules)
        found = [
            (fragment, domain, signal)
            for domain, statements in fragment.statements.items()
            for signal in statements._lhs_signals()
            if signal.name == name
        ]
        if len(found) != 1:
            raise KeyError(f"{path}: that module drives {len(found)} signals of this name")
        return found[0]

"""`golden.events.Picker`: one event for each run of good windows."""

from amaranth import Module, Signal, signed
from amaranth.build import Platform
from amaranth.lib import wiring
from amaranth.lib.data import StructLayout
from amaranth.lib.wiring import In, Out

from rcaam.golden.events import EVENT, SECTION
from rcaam.hdl.encoder.tables import joined
from rcaam.hdl.parts.registers import delay, register

SETTINGS = joined(SECTION)
FIELDS = joined([EVENT])
JUDGED = StructLayout(
    {
        "valid": 1,  # a window's result is here in this clock
        "known": 1,  # it has a label
        "label": FIELDS["label"].shape,
        "score": SETTINGS["accepted"].shape,  # lower is better
    }
)


class Picker(wiring.Component):
    """Holds the best window so far, the *leader*, and counts down the windows that may still beat it."""

    def __init__(self) -> None:
        super().__init__(
            {
                "settings": In(SETTINGS),  # from the image
                "judged": In(JUDGED),  # each window's result in turn
                "start": In(FIELDS["start"].shape),  # of the judged window
                "found": Out(1),  # a pulse: `event` is one
                "event": Out(FIELDS),  # with no `overrun`
                "busy": Out(1),  # a result is on its way through
            }
        )

    def elaborate(self, platform: Platform | None) -> Module:
        m = Module()
        settings, judged = self.settings, self.judged
        contends = delay(m, (judged.score < settings.accepted) & (judged.known | settings.veto))
        window, start = delay(m, judged, name="window"), delay(m, self.start)

        leader, leading, known = register(FIELDS), Signal(), register()
        left = register(signed(len(settings.last_wait) + 1))  # negative at the hold-off's last window
        m.d.sync += self.found.eq(0)
        beats = window.score[: len(leader.score)] < leader.score
        with m.If(window.valid & contends & (~leading | beats)):
            m.d.sync += [leader.label.eq(window.label), leader.score.eq(window.score), leader.start.eq(start)]
            m.d.sync += [leading.eq(1), known.eq(window.known), left.eq(settings.last_wait - 1)]
        with m.Elif(window.valid & leading):
            m.d.sync += [left.eq(left - 1), leading.eq(~left[-1]), self.found.eq(left[-1] & known)]
        m.d.comb += [self.event.eq(leader), self.busy.eq(window.valid | self.found)]
        return m

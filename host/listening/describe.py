"""A model's listening in words: the lines that `fit` and `info` add."""

from collections.abc import Iterator, Mapping

from rcaam.golden.events import Listening


def lines(rule: Listening, report: Mapping[str, float]) -> Iterator[tuple[str, str]]:
    """Each has a topic, or "" to go on with the one before."""
    if report.get("marks"):
        marks, missed = report["marks"], report["missed"]
        false, seconds = report["false_events"], report["seconds"]
        # With none seen, the rule of three gives a bound that holds 19 times in 20.
        hourly = (false or 3) * 3600 / seconds
        bound = f"{'' if false else 'under '}{hourly:,.{int(hourly < 10)}f}"
        yield "expect", f"{missed / marks:.1%} of events missed, and {bound} false events an hour"
        counts = f"{missed:.0f} of {marks:.0f} marks and {false:.0f} false events"
        yield "", f"({counts} in {seconds:,.1f} s, held out)"
    elif "marks" in report:
        yield "expect", "no estimate of misses and false events: that takes two marks of a label"
    else:
        yield "expect", "no estimate of misses and false events: that takes a fit on a recording with --marks"
    every = "sample" if rule.hop == 1 else f"{rule.hop:,} samples"
    rate = f"{rule.rate:,.10g} samples a second" if rule.rate else "any rate"
    yield "listening", f"at {rate}, to a window of {rule.window:,} samples every {every}"
    yield "", f"hold-off {rule.hold_off:,} samples, threshold {rule.threshold:g}, ADC channel {rule.channel}"

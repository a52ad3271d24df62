"""The dissertation's main claims, each put as tests that the results pass or fail.

"Better" needs two confidence intervals that do not overlap. "As good" allows two points.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise

from rcaam.golden.recall.arithmetic import HARDWARE
from rcaam.study.report.experiments import MOMENTUM, Findings
from rcaam.study.runner import NEAREST
from rcaam.study.scores import Rate, Score

AS_GOOD = 2
TRAINED = ("ML/BP", "ML/BP 25 hidden", "GI")
MEMORIES = ("di22-GI", "fi12-GI", "ECAM-GI")


@dataclass(frozen=True)
class Claim:
    text: str
    evidence: str
    tests: Sequence[bool | None]
    """None where the measurement cannot tell."""

    @property
    def verdict(self) -> str:
        if any(self.tests):
            return "holds" if all(self.tests) else "partly holds"
        return "too close to call" if None in self.tests else "does not hold"


def _above(one: Rate, other: Rate) -> bool | None:
    """Whether `one` is the higher, or None if their intervals overlap."""
    (low, high), (other_low, other_high) = one.interval, other.interval
    return True if low > other_high else False if high < other_low else None


def _as_good(one: Score, other: Score) -> bool:
    return one.correct.percent >= other.correct.percent - AS_GOOD


def _listed(scores: dict[str, Score], outcome: str = "correct") -> str:
    return ", ".join(f"{name} {getattr(score, outcome).percent:.1f} %" for name, score in scores.items())


def _resolves(text: str, change: str, before: Score, after: Score) -> Claim:
    more_correct = after.correct.percent - before.correct.percent
    more_wrong = after.wrong.percent - before.wrong.percent
    return Claim(
        text,
        f"At 0 dB, {change} takes unknown from {before.unknown.percent:.1f} to {after.unknown.percent:.1f} %:"
        f" correct {more_correct:+.1f} points, wrong {more_wrong:+.1f}.",
        [_above(before.unknown, after.unknown) and more_correct > more_wrong],
    )


def _networks(findings: Findings) -> Iterator[Claim]:
    def at(level: float, *names: str) -> dict[str, Score]:
        return {name: findings.at(name, level) for name in names}

    hopfield = findings.overall("Hopfield").correct
    yield Claim(
        "Hopfield's network recognises nothing.",
        f"{hopfield.percent:.1f} % correct over all levels.",
        [hopfield.percent < 5],
    )
    rivals = at(0, *TRAINED, "HCAM3", "HCAM5", *MEMORIES)
    worst = max(rivals, key=lambda name: rivals[name].wrong.percent)
    yield Claim(
        "Of the networks that answer, BAM is wrong most often.",
        f"Wrong at 0 dB: {_listed(at(0, 'BAM', worst), 'wrong')}, the highest of the rest.",
        [_above(findings.at("BAM", 0).wrong, rivals[worst].wrong)],
    )
    trained, memories = at(0, *TRAINED), at(0, *MEMORIES)
    yield Claim(
        "Correlation memories stand more noise than trained networks.",
        f"Correct at 0 dB: {_listed(memories | trained)}.",
        [_above(memory.correct, other.correct) for memory in memories.values() for other in trained.values()],
    )
    failures = (f"{name} {s.unknown.percent:.1f} / {s.wrong.percent:.1f} %" for name, s in trained.items())
    yield Claim(
        "Trained networks say unknown rather than answer wrongly.",
        f"Unknown / wrong at 0 dB: {', '.join(failures)}.",
        [_above(score.unknown, score.wrong) for score in trained.values()],
    )
    orders = at(0, "HCAM3", "HCAM5", "HCAM7")
    yield Claim(
        "A low-order HCAM is trapped in spurious states.",
        f"Unknown at 0 dB: {_listed(orders, 'unknown')}.",
        [_above(orders["HCAM3"].unknown, orders[name].unknown) for name in ("HCAM5", "HCAM7")],
    )
    overall = {name: findings.overall(name) for name in (*MEMORIES, "HCAM5-GI", NEAREST)}
    yield Claim(
        "RCAAM-GI is as accurate as ECAM.",
        f"Correct over all levels: {_listed(overall)}.",
        [_as_good(overall[name], overall["ECAM-GI"]) for name in MEMORIES[:2]],
    )
    runner_up = max(rivals, key=lambda name: findings.at(name, -6).correct_count)
    yield Claim(
        "ad12-GI is the best of the dissertation's networks on time patterns.",
        f"Correct at -6 dB: {_listed(at(-6, 'ad12-GI', runner_up))}, the highest of the rest.",
        [_above(findings.at("ad12-GI", -6).correct, findings.at(runner_up, -6).correct)],
    )
    ecam = next(
        each for each in findings.agreements if (each.network, each.arithmetic) == ("ECAM-GI", HARDWARE)
    )
    yield Claim(
        "ECAM cannot be built, because of the range of its weights.",
        f"With logarithms and {HARDWARE.weight_bits}-bit weights, as in this core, it gives the exact"
        f" ECAM-GI's label for {ecam.label.percent:.1f} % of queries.",
        [ecam.label.percent < 100 - AS_GOOD],
    )


def _dynamics(findings: Findings) -> Iterator[Claim]:
    plain = findings.at("di22", 0)
    yield _resolves(
        "GI turns unknowns mostly into correct answers.",
        "adding GI to di22",
        plain,
        findings.at("di22-GI", 0),
    )
    yield _resolves(
        "A higher stability turns unknowns mostly into correct answers.",
        "raising di2's stability from 2 to 10",
        plain,
        findings.at("di2X", 0),
    )
    passes = {
        name: (findings.at(name, 40).iterations, findings.at(name, 0).iterations)
        for name in ("di22", "fi12", "ECAM")
    }
    rise = {name: noisy - clean for name, (clean, noisy) in passes.items()}
    yield Claim(
        "RCAAM's iterations show how noisy a query is, and ECAM's do not.",
        "Mean iterations at 40 / 0 dB: "
        + ", ".join(f"{name} {clean:.2f} / {noisy:.2f}" for name, (clean, noisy) in passes.items())
        + f". Between single di22 queries at 0 dB the standard deviation is {plain.iteration_spread:.1f}.",
        [rise[name] > 1 > rise["ECAM"] for name in ("di22", "fi12")],
    )
    forms = [form for form in findings.forms if form.kind == "time"]
    analog, coded = (form.cross_gain(0.3) for form in (forms[0], forms[-1]))
    yield Claim(
        "Bipolar codes keep targets further apart than analog patterns do.",
        f"Mean gain between targets, above a correlation of 0.3: {coded:.3f} coded, {analog:.3f} analog.",
        [coded < analog],
    )
    if "unstored" in findings.splits:
        both = {rows: findings.overall("di22-GI", rows) for rows in findings.splits}
        yield Claim(
            "Aspects between the stored ones are recognised about as well.",
            f"di22-GI correct over all levels: {_listed(both)}.",
            [_as_good(both["unstored"], both["stored"])],
        )
        orders = {name: findings.at(name, 40, "unstored") for name in ("di22", "di62")}
        yield Claim(
            "A low initial order leaves fewer unstored aspects unknown than a high one.",
            f"Unknown at 40 dB: {_listed(orders, 'unknown')}.",
            [_above(orders["di62"].unknown, orders["di22"].unknown)],
        )


def _proposals(findings: Findings) -> Iterator[Claim]:
    def against_plain(variant: str) -> tuple[str, list[tuple[Score, Score]]]:
        pairs = {
            base: (findings.overall(f"{base}-GI"), findings.overall(f"{base} {variant}-GI"))
            for base in ("di22", "fi12")
        }
        changes = (
            f"{base}-GI {old.correct.percent:.1f} to {new.correct.percent:.1f} % correct and"
            f" {old.iterations:.2f} to {new.iterations:.2f} iterations"
            for base, (old, new) in pairs.items()
        )
        return f"Over all levels: {'; '.join(changes)}.", list(pairs.values())

    def improves(old: Score, new: Score) -> bool:
        return _above(new.correct, old.correct) or (
            _as_good(new, old) and new.iterations < 0.95 * old.iterations
        )

    evidence, pairs = against_plain("offset")
    yield Claim(
        "An offset gain slows recall.", evidence, [new.iterations > old.iterations for old, new in pairs]
    )
    evidence, pairs = against_plain("matches")
    yield Claim("The matches gain improves recall.", evidence, [improves(*pair) for pair in pairs])
    evidence, pairs = against_plain("momentum")
    yield Claim(
        "Momentum improves recall.", f"{evidence} The decay is {MOMENTUM}.", [improves(*p) for p in pairs]
    )


def _spectra(findings: Findings) -> Iterator[Claim]:
    domains = {domain.name: findings.overall("fi12-GI", domain=domain.name) for domain in findings.domains}
    time, *spectra = domains.values()
    yield Claim(
        "Spectra work as well as time patterns.",
        f"fi12-GI correct over all levels: {_listed(domains)}. At one level a spectrum has the benefit of"
        " every sample of the return.",
        [_as_good(spectrum, time) for spectrum in spectra],
    )
    codes = {code: findings.at("fi12-GI", -6, domain=f"spectrum {code}") for code in ("johnson5", "gray7")}
    yield Claim(
        "Five levels stand heavy noise better than seven.",
        f"fi12-GI correct on spectra at -6 dB: {_listed(codes)}.",
        [_above(codes["johnson5"].correct, codes["gray7"].correct)],
    )
    passes = {code: findings.overall("di22", domain=f"spectrum {code}").iterations for code in codes}
    yield Claim(
        "Seven levels separate rows better, so recall is shorter.",
        f"Mean di22 iterations on spectra: gray7 {passes['gray7']:.2f}, johnson5 {passes['johnson5']:.2f}.",
        [passes["gray7"] < passes["johnson5"]],
    )


def judge(findings: Findings) -> list[Claim]:
    spectra = _spectra(findings) if len(findings.domains) > 1 else ()
    return [*_networks(findings), *_dynamics(findings), *_proposals(findings), *spectra]


def level_at(curve: dict[float, Score], percent: float) -> float | None:
    """The level, interpolated, at which the correct rate first falls to `percent` as the noise grows."""
    points = [(score.correct.percent, level) for level, score in sorted(curve.items(), reverse=True)]
    for (high, quiet), (low, loud) in pairwise(points):
        if low <= percent < high:
            return loud + (quiet - loud) * (percent - low) / (high - low)
    return None

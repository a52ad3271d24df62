"""The cover points: for each name, the condition under which a clock counts for it."""

from collections.abc import Iterator

from amaranth import Cat, Module, ResetSignal, Signal, Value

from rcaam.boards.gateware.link import Link
from rcaam.boards.link.protocol import ESCAPE, HEADER, Code, Operation
from rcaam.golden.encoders.sections import Mode
from rcaam.golden.events import EVENT
from rcaam.golden.layout.image import ENTRY
from rcaam.golden.layout.packets import RESULT
from rcaam.golden.recall.arithmetic import HARDWARE
from rcaam.golden.recall.settings import MAX_LIMIT, MAX_STABILITY
from rcaam.hdl.core import Core
from rcaam.hdl.engine.accumulators import is_pass, is_zero
from rcaam.hdl.layouts import Ending, Task, struct
from rcaam.hdl.parts.registers import delay
from rcaam.sim.verify.inside import Inside

Points = Iterator[tuple[str, Value]]


def core(m: Module, unit: Core, inside: Inside) -> Points:
    """Those inside an engine watch the first. The core needs two that share, several lanes, and learning."""
    for group in (_exits, _decoding, _arithmetic, _stalls, _control, _lessons):
        yield from group(m, unit, inside)


def _exits(m: Module, unit: Core, inside: Inside) -> Points:
    engine = unit.engines[0]
    push, ending, outcome = engine.weigher.push, engine.weigher.terms.ending, engine.judge.outcome
    discarded, exposed = push & (ending == Ending.DISCARD), inside["engine0.worklist.exposed"]
    yield "exit_dominated_before_any_sum", discarded & ~exposed
    yield "exit_dominated_during_the_sum", discarded & exposed
    yield "exit_dominated_with_the_state", push & (ending == Ending.RETIRE)
    yield "exit_refused_to_a_negative_lead", engine.judge.standing.valid & ~engine.judge.heaviest.least.leads
    yield "pass_starts_early", push & (ending == Ending.CONTINUE)
    counter, settings = engine.stability, engine.settings
    progress, ended = delay(m, counter.progress), counter.reviewed & (counter.review.task != Task.LATER)
    yield "pass_follows_a_review", counter.reviewed & ~ended
    yield "exit_settled", ended & progress.settled & (progress.passes < settings.limit)
    yield "exit_settled_at_the_limit", ended & progress.settled & (progress.passes == settings.limit)
    yield "limit_reached", ended & ~progress.settled
    yield "limit_of_one", ended & (settings.limit == 1)
    yield "limit_highest", ended & (progress.passes == MAX_LIMIT)
    yield "limit_longest_run", ended & (progress.run == MAX_STABILITY)
    yield "limit_cuts_a_counted_exit_short", outcome.valid & ~outcome.final & ~outcome.settled
    for name in ("check", "decode", "report"):
        yield f"exit_then_{name}", ended & (counter.review.task == getattr(Task, name.upper()))


def _decoding(m: Module, unit: Core, inside: Inside) -> Points:
    engine = unit.engines[0]
    judge, settings = engine.judge, engine.settings
    step, nearest = delay(m, judge.step, judge.delay), judge.nearest.least
    ends, stored = step.valid & step.closes, nearest.key == 0
    yield "decode_stored", ends & (step.task == Task.CHECK) & stored & nearest.label.known
    yield "tie_of_identical_rows", ends & stored & ~nearest.label.known
    by_gi = ends & settings.gi & ~stored & ((step.task == Task.CHECK) | (step.task == Task.DECODE))
    yield "decode_gi", by_gi & judge.decoded.known
    lag = (
        engine.accumulators.delay - engine.accumulators.distance_delay + judge.delay - engine.gi_decoder.delay
    ) + unit.layouts.spread
    yield "decode_gi_none_positive", by_gi & ~delay(m, inside["engine0.gi_decoder.seen"], lag)
    yield "tie_of_gi_outputs", by_gi & delay(m, inside["engine0.gi_decoder.clash"], lag)
    for name, known in (("decode_winner", 1), ("decode_no_winner", 0)):
        yield name, judge.plan.valid & settings.winner & (judge.plan.fallback.known == known)
    head, opens = struct(RESULT)(unit.results.payload.data), inside["merger.opens"]
    shown = unit.results.valid & opens
    yield "reject", shown & head.rejected
    yield "reject_by_one", shown & head.rejected & (head.score == settings.accepted)
    yield "reject_missed_by_one", shown & head.known & (head.score + 1 == settings.accepted)


def _arithmetic(m: Module, unit: Core, inside: Inside) -> Points:
    engine = unit.engines[0]
    judge, weigher, adders = engine.judge, engine.weigher, engine.weighted_sum
    a, b = judge.updates[0], judge.updates[1]
    swept = judge.step.valid & is_pass(judge.step.task) & judge.lanes[1]
    yield "tie_of_weights", swept & (a.cost == b.cost) & ~is_zero(a.cost)
    yield "saturate_cost", swept & a.cost[-1]
    yield "saturate_cost_top_bit_in_use", swept & a.cost[-2] & ~is_zero(a.cost)
    yield "saturate_every_weight_zero", judge.standing.valid & is_zero(judge.standing.best)
    yield "weight_negative", swept & a.negative & ~is_zero(a.cost)
    yield "weight_skipped", weigher.push & (weigher.terms.lanes == 0b101)
    signing = delay(m, adders.finish.valid, adders.state_delay)
    total, ones = (
        delay(m, inside["engine0.weighted_sum.total"]),
        inside["engine0.weighted_sum.sum0"].as_signed(),
    )
    for state in (0, 1):
        yield (
            f"tie_keeps_a_{state}",
            signing & (2 * ones == total) & (total != 0) & (adders.state[0] == state),
        )
    most = unit.geometry.rows * HARDWARE.top_weight
    yield "saturate_sum_highest", signing & (total == most)
    yield "saturate_sum_lowest", signing & (total == -most)


def _stalls(m: Module, unit: Core, inside: Inside) -> Points:
    engine, queries, results = unit.engines[0], unit.queries, unit.results
    waiting, within = queries.valid & ~queries.ready, unit.intake.inside
    yield "stall_result", results.valid & ~results.ready & inside["merger.opens"]
    yield "stall_state", results.valid & ~results.ready & ~inside["merger.opens"]
    yield "stall_sender_inside_a_packet", within & ~queries.valid
    yield "stall_core_inside_a_packet", within & waiting
    yield "stall_every_slot_taken", waiting & ~inside["intake.has_room"].any()
    yield "stall_every_ticket_taken", waiting & ~inside["intake.has_ticket"] & unit.loader.status.ready
    yield "stall_backlog_full", engine.results.valid & ~engine.results.ready
    yield "stall_worklist_full", ~engine.worklist.room & engine.weigher.push
    yield (
        "stall_review_behind_a_resume",
        engine.scheduler.resume.valid & inside.unit("engine0.scheduler.reviews").o.valid,
    )
    jobs, sweeping = unit.sweepers[0].jobs, Cat(step.valid for step in unit.sweepers[0].steps)
    yield "sweep_shared", sweeping.all()
    for seat, (own, other) in enumerate((jobs, jobs[::-1])):
        yield f"stall_engine{seat}_behind_the_other", own.valid & ~own.ready & other.ready
    done = inside["engine0.outlet.done"]
    yield "stall_behind_an_older_query", done.any() & ~done.bit_select(engine.outlet.peek_slot, 1)


def _control(m: Module, unit: Core, inside: Inside) -> Points:
    loader, intake = unit.loader, unit.intake
    status, overran = loader.status, delay(m, inside["intake.overrun"])
    yield "packet_too_short", intake.ticket.valid & intake.ticket.malformed & ~overran
    yield "packet_too_long", intake.ticket.valid & intake.ticket.malformed & overran
    for name, event in (("flush", unit.registers.flush), ("reset", ResetSignal()), ("load", loader.start)):
        yield f"{name}_with_queries_inside", event & ~unit.gate.empty
    corrupt, before = status.corrupt & ~delay(m, status.corrupt), delay(m, status)
    yield "image_fails_its_crc", corrupt & before.loading & ~delay(m, loader.strobe, 2)
    yield "image_foreign", corrupt & before.loading & delay(m, loader.strobe, 2)
    yield "image_unasked", status.stray & ~before.stray
    yield "load_cuts_a_packet", unit.gate.cut
    yield "image_early", corrupt & ~Cat(before.ready, before.loading).any()
    yield "image_too_big", status.too_big & before.loading


def _lessons(m: Module, unit: Core, inside: Inside) -> Points:
    learner, engine = unit.learner, unit.engines[0]
    assert learner and engine.ranker
    entry, written = struct(ENTRY)(learner.lesson.word[: ENTRY.width]), learner.lesson.to_rows
    yield "lesson_adds_a_row", written & ~learner.replacing
    yield "lesson_starts_a_group", written & ~learner.replacing & (learner.lesson.lane == 0)
    yield "lesson_fills_the_core", written & ~learner.replacing & (learner.rows == unit.geometry.rows - 1)
    yield "lesson_replaces_a_row", written & learner.replacing & entry.known
    yield "lesson_stores_background", written & entry.background
    yield "lesson_retires_a_row", written & entry.retired
    yield "lesson_fetches", learner.teaching & learner.lesson.fetch
    yield "lesson_waits_for_queries", learner.busy & ~unit.gate.empty
    yield "lesson_keeps_a_query_waiting", learner.teaching & unit.queries.valid
    yield "lesson_refused", learner.refused & ~delay(m, learner.refused)
    ranking = engine.ranker.ranking
    yield "runner_up_absent", ranking.valid & ranking.alone
    yield "runner_up_is_background", ranking.valid & ~ranking.alone & ~ranking.named
    yield "tie_with_the_runner_up", ranking.valid & ranking.named & (ranking.lead == 0)


def sampling(m: Module, unit: Core, inside: Inside) -> Points:
    """For a core with the sample stages and the detector."""
    assert unit.entrance and unit.detector
    stages, detector = unit.entrance.stages, unit.detector
    for mode in Mode:
        yield (
            f"samples_as_{mode.name.lower()}",
            stages.admitted & stages.sampling & (stages.conditioner.model.mode == mode),
        )
    yield "samples_bypassed", stages.admitted & ~stages.sampling
    yield "samples_of_the_wrong_length", stages.admitted & stages.malformed
    yield "samples_wait_for_the_memory", stages.sampling & stages.coded.valid & ~stages.coded.ready
    yield "samples_cut_by_a_load", unit.gate.cut & stages.sampling
    yield "samples_do_not_fit", ~stages.fits
    queue, lost = inside.unit("detector.queue"), inside["detector.lost"]
    yield "event_sent", unit.events.valid & unit.events.ready
    yield "event_stalled", unit.events.valid & ~unit.events.ready
    yield "event_flags_an_overrun", unit.events.valid & struct(EVENT)(unit.events.payload).overrun
    yield "overrun_drops_an_event", queue.i.valid & ~queue.i.ready
    yield "overrun_skips_a_window", lost.any() & delay(m, queue.i.ready)
    yield "listening_ends_with_windows_inside", unit.listening & ~unit.gate.wanted & ~detector.idle


def link(m: Module, unit: Link, inside: Inside) -> Points:
    left, line = inside["receiver.left"], inside["receiver.synchroniser.stage1"]
    closing = (left == 0) & (delay(m, left) != 0)
    yield "link_glitch", closing & (delay(m, left) == 10)
    yield "link_no_stop_bit", closing & (delay(m, left) == 1) & ~delay(m, line)
    octet, arrived, escaping = inside["receiver.data"], inside["receiver.valid"], Signal()
    with m.If(arrived):
        m.d.sync += escaping.eq(octet == ESCAPE)
    escaped = arrived & escaping
    for code in (Code.LITERAL, Code.IDLE):
        yield f"link_{code.name.lower()}", escaped & (octet == code)
    yield "link_unknown_code", escaped & ~octet.matches(ESCAPE, *(int(code) for code in Code))
    fault, header = inside["executor.fault"] & unit.serving, inside["executor.header"]
    expecting = struct(HEADER)(header).operation == Operation.EXPECT
    yield "link_bad_crc", fault & ~expecting
    yield "link_expectation_not_met", fault & expecting
    yield "link_overrun", inside.unit("queue").i.valid & ~inside.unit("queue").i.ready
    yield "link_refusal", inside["unescaper.valid"] & ~unit.serving
    restart, scripted = inside["unescaper.restart"], inside["scripted"]
    yield "link_restart_inside_a_frame", restart & unit.serving & unit.busy
    yield "link_restart_while_the_core_hangs", restart & unit.bus.request
    yield "link_restart_inside_a_script", restart & scripted
    yield "link_script_ends", inside["executor.fault"] & scripted
    yield "link_button_while_serving", unit.button & unit.serving
    yield "link_reset_while_serving", ResetSignal() & unit.serving

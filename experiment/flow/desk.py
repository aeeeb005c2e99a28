"""The operator's side of a session: what they are shown, and how their orders are carried out."""

import time
from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager, suppress
from dataclasses import asdict
from statistics import median
from typing import Any

from calibration.gate import Verdict
from experiment.flow.orders import Block, Order, Reply, Situation, State
from experiment.flow.presenter import Presenter
from experiment.flow.scene_film import scene_film
from experiment.flow.stage import Input, Key
from experiment.gaze.source import Flip, Looks, Showing
from experiment.operator.performance import MIN_COMPLIANCE, assess_performance
from experiment.operator.quality import (
    MAX_GAZE_LOSS,
    assess_trial,
    describe_trial,
    showing_names,
    trial_name,
)
from experiment.record.errors import RecordError
from experiment.record.groups import group_and_visit
from experiment.record.materials import Materials
from experiment.record.schedule import block_of, stretches
from experiment.record.schema import PRACTICE_BLOCK, Planned, TrialRecord, block_name
from experiment.record.writer import SessionWriter

_ANSWER_S = 5.0  # A guess at the drift check and the response, until the participant's own pace is known.


class Console:
    """The operator's terminal alone. `experiment.console` adds the page. No method waits or raises."""

    def __init__(self, say: Callable[[str], None]) -> None:
        self._say = say

    def say(self, text: str) -> None:
        self._say(text)

    def post(self, topic: str, news: Any) -> None:
        """Replace what the page knows of a topic. `news` is JSON, and is not changed afterwards."""

    def flipped(self, flip: Flip) -> None:
        pass

    def orders(self) -> list[Order]:
        """Those given since the last call."""
        return []

    def reply(self, order: Order, reply: Reply) -> None:
        """Each order gets one, once it is in the log. It may come from another thread."""


class Desk:
    """Keeps the console up to date, and carries out its orders."""

    def __init__(
        self, console: Console, writer: SessionWriter, materials: Materials, presenter: Presenter
    ) -> None:
        self._console, self._writer, self._materials, self._presenter = console, writer, materials, presenter
        self.say, self._info = console.say, writer.session.info
        self.today = writer.today(self._info.plan)
        self._names = showing_names(writer.session, writer.finished)
        self._flags = writer.session.flags()
        self._inbox: deque[Order] = deque()
        self._clerk, self._filing = ThreadPoolExecutor(1), list[Future[None]]()
        self._practice_is_redone = self._in_trial = False
        self._tag, self._announced_s, self._trials_took_s = "", 0.0, list[float]()
        self._attention: tuple[object, ...] = ()
        self._situation = self._situated("reading", self.waiting())
        presenter.remote = self._hear
        self._describe_session()

    def waiting(self) -> list[Planned]:
        """What is left of today, in order."""
        return [p for p in self._writer.remaining() if self.today[0].index <= p.index <= self.today[-1].index]

    def show(self, state: State, detail: str = "") -> None:
        """Say what the session is doing, and how far it has come."""
        self._situation = self._situated(state, waiting := self.waiting())
        self._console.post("status", {"state": state, "detail": detail, **self._progress(waiting)})
        self._post_offers()

    def calibrated(self, verdict: Verdict, looks: Looks) -> None:
        self.say(f"Calibration: {verdict.reason}")
        self._console.post(
            "calibration", {**asdict(verdict), "looks": [*looks], "at": time.strftime("%H:%M")}
        )

    def announce(self, showing: Showing, block: int) -> None:
        """Send the scene that is about to be shown."""
        tag = showing.tag
        self._names[tag], self._announced_s = trial_name(block, showing.trial), self._presenter.stage.now()
        self._tag = tag
        film = scene_film(showing.task, blind=self._info.study.blind)
        self._console.post("scene", {"tag": tag, "name": self._names[tag], **film})
        self.show("starting")

    @contextmanager
    def during_trial(self) -> Iterator[None]:
        """While this lasts, nothing waits for an order to reach the disk, which would cost a frame."""
        self.show("trial")
        self._in_trial = True
        try:
            yield
        finally:
            self._in_trial = False
            self._await_filing()

    def finished(self, trial: TrialRecord) -> None:
        self._trials_took_s.append(self._presenter.stage.now() - self._announced_s)
        self.say(self._post_trial(trial))
        self.show("feedback")

    def interrupted(self, planned: Planned, tag: str, reason: str) -> None:
        """The next showing takes this one's number, so this one gets another name."""
        self._writer.interrupt_trial(planned, tag, reason)
        self._names |= showing_names(self._writer.session, self._writer.finished)
        self._post_notes()

    def flag(self, tag: str, note: str) -> None:
        """Add a note to a showing, for the researcher."""
        self._writer.log("flag", tag=tag, note=note)
        self._flags[tag] = [*self._flags.get(tag, []), note]
        self._post_notes()
        self.say(f"{self._names[tag]} is flagged: {note or 'no note'}")

    def begin_redo(self) -> bool:
        """The flow has turned to whatever is due again. True if that is a run of practice."""
        self._presenter.requests.discard("redo")
        practice, self._practice_is_redone = self._practice_is_redone, False
        return practice

    def close(self, fault: str = "") -> None:
        """Answer the last orders."""
        with self._clerk:
            self.show("ended", fault)
            self._take_orders()

    def _hear(self) -> list[Input]:
        presses, stage = self._take_orders(), self._presenter.stage
        attention = stage.has_focus() or self._presenter.unattended, sorted(self._presenter.requests)
        if attention != self._attention:
            self._attention = attention
            self._console.post("attention", {"focused": attention[0], "requests": attention[1]})
            self._post_offers()
        return presses

    def _take_orders(self) -> list[Input]:
        """A key changes the situation, so the orders behind it wait for the next frame."""
        self._inbox += self._console.orders()
        while self._inbox:
            reply, stage = self._situation.ruling(order := self._inbox.popleft()), self._presenter.stage
            if self._situation.state != "ended" and not stage.has_focus():  # The click took it.
                stage.take_focus()
            if reply.request:
                self._presenter.requests.add(reply.request)
            self._filing.append(self._clerk.submit(self._file, order, reply))
            if not self._in_trial:
                self._await_filing()
            if reply.key:
                return [Key(reply.key)]
        return []

    def _file(self, order: Order, reply: Reply) -> None:
        """Log an order, and only then reply: what the operator is promised outlasts a crash."""
        if reply.accepted and order.do == "flag":
            self.flag(order.trial, order.note)
        elif reply.accepted and order.do == "redo":
            self._writer.redo(block := block_of(self._info, order.block))
            self._practice_is_redone |= block[0].block == PRACTICE_BLOCK
            self.say(f"{block_name(block[0].block)} starts again. Its trials so far stay on disk.")
        elif order.session == self._situation.session:
            self._writer.log(
                "console", order=order.do, tag=order.trial, accepted=reply.accepted, reply=reply.text
            )
        self._console.reply(order, reply)

    def _await_filing(self) -> None:
        while self._filing:
            self._filing.pop(0).result()

    def _situated(self, state: State, waiting: list[Planned]) -> Situation:
        writer, blocks = self._writer, dict[int, Block]()
        used, begun = ({trial.planned for trial in trials} for trials in (writer.finished, writer.standing))
        for trials in stretches(self.today):
            first, own = trials[0], {planned.index for planned in trials}
            block = Block(
                first.index, first.block, writer.attempt(first), bool(own & begun), bool(own & used)
            )
            blocks |= dict.fromkeys(own, block)
        return Situation(
            self._info.key,
            state,
            tuple(dict.fromkeys(blocks.values())),
            blocks[(waiting or self.today[-1:])[0].index],
            self._tag,
            self._names,
            len(waiting) - (state == "trial"),
            self._presenter.requests,
        )

    def _post_offers(self) -> None:
        situation, offers = self._situation, {}
        names = {block.first: block.name for block in situation.blocks}
        for button, order in situation.offers().items():
            reply = situation.ruling(order)
            offers[button] = {"order": order.model_dump(), "block": names[order.block], **vars(reply)}
        self._console.post("offers", offers)

    def _post_notes(self) -> None:
        notes = [
            {"tag": tag, "name": self._names.get(tag, tag), "note": note}
            for tag in list(self._flags)
            for note in self._flags[tag]
        ]
        self._console.post("notes", notes)

    def _progress(self, waiting: list[Planned]) -> dict[str, Any]:
        block = block_of(self._info, self._situation.block.first)
        numbers = [planned.block for planned in self.today]
        procedure, scene = (
            self._materials.condition(block[0]).procedure,
            self._materials.trial_set.scene(block[0].scene),
        )
        guess_s = procedure.still_s + procedure.cue_s + float(scene.time_s[-1]) + _ANSWER_S
        left = sum(block[0].index <= planned.index <= block[-1].index for planned in waiting)
        return {
            "block": block_name(block[0].block) + f" of {max(numbers)}" * (block[0].block != PRACTICE_BLOCK),
            "left_in_block": left,
            "in_block": len(block),
            "share_done": 1 - len(waiting) / len(self.today),
            "left_s": len(waiting) * median(self._trials_took_s[-15:] or [guess_s]),
            "standing": [trial.tag for trial in self._writer.standing if not trial.requeued],
        }

    def _describe_session(self) -> None:
        info, session, study = self._info, self._writer.session, self._materials.info.study
        about = {
            "key": info.key,
            "participant": session.participant,
            "study": study.name,
            "group_and_visit": group_and_visit(info, self.today[0].visit),
            "gaze": info.gaze,
            "real": info.real_gaze and not info.rehearsal,
            "span_deg": self._presenter.stage.screen.span_deg,
            "max_error_deg": study.tracker.pass_mark.max_error_deg,
            "drift_limit_deg": study.tracker.drift_limit_deg,
            "max_gaze_loss": MAX_GAZE_LOSS,
            "min_on_cross": MIN_COMPLIANCE,
        }
        self._console.post("session", about)
        self._console.post(
            "record",
            {"key": info.key, "folder": str(session.folder.absolute()), "study": study.model_dump_json()},
        )
        self._post_notes()
        for trial in self._writer.finished:
            if trial.tag and (trial.planned or 0) >= self.today[0].index:
                with suppress(RecordError):  # Lost gaze of an earlier trial is no reason to stop.
                    self._post_trial(trial)

    def _post_trial(self, trial: TrialRecord) -> str:
        quality = assess_trial(self._writer.session, trial)
        performance = assess_performance(self._materials, [trial])
        row = {"name": trial_name(trial.block, trial.trial), **asdict(quality), **asdict(performance)}
        self._console.post(f"trial/{trial.tag}", row | trial.model_dump(include={"tag", "block", "trial"}))
        return describe_trial(trial, quality, performance)

"""The course of a session: instructions, blocks with their calibration and recording, breaks, a goodbye."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import asdict, dataclass
from pathlib import Path

from pydantic import JsonValue

from calibration.gate import Validation, judge
from experiment.flow.desk import Console, Desk
from experiment.flow.example import Examples
from experiment.flow.instructions import Briefing, viewing_text
from experiment.flow.presenter import Paused, Presenter, Quit, Request
from experiment.flow.stage import Frame
from experiment.flow.trial import FocusLost, Trial
from experiment.gaze.source import (
    GazeSource,
    Listener,
    Showing,
    TrackerFault,
    TransferFailed,
    TrialInterrupted,
)
from experiment.operator.quality import assess, describe, describe_staircases
from experiment.record.errors import RecordError
from experiment.record.materials import Materials
from experiment.record.schedule import block_of
from experiment.record.schema import PRACTICE_BLOCK, Planned, TrialRecord, block_name
from experiment.record.writer import SessionWriter, answered
from experiment.study.conditions import conditions_of
from experiment.study.schema import Study
from experiment.study.words import filled

_BLANK_S = 0.3
_REMINDER_S = 2.0
_LEAST_COMPLIANCE = 0.5
_STEPPING_IN: tuple[Request, ...] = ("pause", "redo")
_NOT_IN_FRONT = "The participant's window is not in front. Click in it."
_SPARE = {"g": "f5", "r": "f6", "o": "f7", "q": "f8"}


def run_session(
    writer: SessionWriter,
    materials: Materials,
    presenter: Presenter,
    source: GazeSource,
    console: Console,
    listeners: Sequence[Listener] = (),
) -> None:
    """Show what is left of the present visit, until it is finished, the operator quits, or a fault is raised.

    `listeners` hear of every flip of every trial.
    """
    desk = Desk(console, writer, materials, presenter)
    try:
        _Run(writer, materials, presenter, source, desk, [*listeners, console]).run()
    except (Quit, KeyboardInterrupt):
        writer.log("quit")
    except Exception as error:
        with suppress(RecordError):
            desk.close(fault=str(error) or type(error).__name__)
            writer.log("fault", message=str(error) or type(error).__name__)
        raise
    desk.close()


@dataclass
class _Run:
    writer: SessionWriter
    materials: Materials
    presenter: Presenter
    source: GazeSource
    desk: Desk
    listeners: Sequence[Listener]
    validation: Validation | None = None
    recording: str | None = None

    def __post_init__(self) -> None:
        self.examples = Examples(self.presenter, self.materials.trial_set)
        self.keys = menu_keys(self.study)

    @property
    def study(self) -> Study:
        return self.writer.session.info.study

    def run(self) -> None:
        info, desk = self.writer.session.info, self.desk
        drift_check = info.real_gaze and self.study.tracker.drift_check
        briefing, before = Briefing(drift_check), None
        while waiting := desk.waiting():
            block = block_of(info, waiting[0].index)
            self._introduce(block, briefing, before)
            if "redo" not in self.presenter.requests:
                with self._recording(block[0].block):
                    self._run_block(block)
                if not self._left_of(block):
                    self._report(block)
            before = block[0].block
            if not desk.waiting() and "redo" not in self.presenter.requests:
                self._say_goodbye(block[0])
            if desk.begin_redo():  # Whoever needs more practice needs the instructions too.
                briefing, before = Briefing(drift_check), None

    def _left_of(self, block: list[Planned]) -> list[Planned]:
        return [
            planned for planned in self.desk.waiting() if block[0].index <= planned.index <= block[-1].index
        ]

    def _introduce(self, block: list[Planned], briefing: Briefing, before: int | None) -> None:
        materials = self.materials
        self.presenter.words = words = materials.condition(block[0]).words
        trials = [(materials.condition(p), materials.trial_set.scene(p.scene)) for p in block]
        lessons = briefing.before(trials, adapts=block[0].adapts, practice=block[0].block == PRACTICE_BLOCK)
        pause = "" if before is None else words.after_practice if before == PRACTICE_BLOCK else words.rest
        if pause and lessons:
            self._tell(pause)
        for lesson in lessons:
            example = (
                self.examples.film(*lesson.trial, lesson.parts) if lesson.trial and lesson.parts else None
            )
            self._tell(lesson.page.text, materials.picture(lesson.page), example)
        self._tell(f"{pause * (not lessons)}\n\n{self._heading(block[0])}".strip())

    def _say_goodbye(self, last: Planned) -> None:
        more, condition = self.writer.remaining(), self.materials.condition(last)
        self.writer.log("visit_finished" if more else "finished", visit=self.desk.today[0].visit)
        with suppress(Quit):
            self._tell(condition.words.end_of_visit if more else condition.procedure.goodbye, last=True)

    def _heading(self, first: Planned) -> str:
        if first.block == PRACTICE_BLOCK:
            return self.presenter.words.practice
        plan = self.writer.session.info.plan
        today = sorted({planned.block for planned in plan if planned.visit == first.visit} - {PRACTICE_BLOCK})
        return filled(self.presenter.words.block, block=today.index(first.block) + 1, blocks=len(today))

    def _tell(
        self,
        text: str,
        picture: Path | None = None,
        example: Iterator[Frame] | None = None,
        *,
        last: bool = False,
    ) -> None:
        requests = self.presenter.requests
        while "redo" not in requests:
            if "pause" in requests:
                self._pause()
                continue
            self.desk.show("goodbye" if last else "reading", "" if last or self.study.blind else text)
            try:
                self.presenter.tell(text, picture, example, last=last, until=_STEPPING_IN)
                if "pause" not in requests:
                    return
            except Paused:
                self._heed_escape()

    def _heed_escape(self) -> None:
        """What was stopped for a redo needs no pause."""
        if "redo" not in self.presenter.requests:
            self.presenter.requests.add("pause")

    def _pause(self, reason: str = "") -> None:
        """Only the operator ends it, so none of its keys is one that a participant uses to go on."""
        self.writer.log("paused", reason=reason)
        self.presenter.requests.discard("pause")
        go_on, quit_ = self.keys["g"].upper(), self.keys["q"].upper()
        self.desk.say(
            f"Paused. {reason}".strip() + f" {go_on} goes on, C calibrates, and {quit_} saves and quits."
        )
        self.desk.show("paused", reason)
        words, alone = self.presenter.words, not self.writer.session.info.real_gaze
        prompt = filled(words.mouse_paused, go_on=go_on, quit=quit_) * alone
        if self._menu(Frame(text=words.paused, prompt=prompt), "gcq") == "c":
            self.presenter.requests.add("recalibrate")
        self.writer.log("continued")

    def _menu(self, frame: Frame, letters: str) -> str:
        """The letter that the operator chose, or nothing if a redo came first. Q quits."""
        meant = {key: letter for letter in letters for key in (letter, self.keys[letter])}
        taken = [letter for letter in letters if self.keys[letter] != letter]
        chosen = meant.get(self.presenter.ask(frame, meant, until=["redo"], console_only=taken), "")
        if chosen == "q":
            raise Quit
        return chosen

    @contextmanager
    def _recording(self, block: int) -> Iterator[None]:
        """Keep the eye tracker's file open for a block, and fetch it however the block ends."""
        self.recording = self.source.open_block(block)
        try:
            if self.recording is not None:
                self.writer.log("recording_opened", name=self.recording, block=block)
            yield
        except BaseException:
            with suppress(TrackerFault, RecordError, OSError):  # The first fault is the one to report.
                self._fetch_recording()
            raise
        self._fetch_recording()

    def _fetch_recording(self) -> None:
        self.desk.show("saving")
        self.presenter.show(Frame(text=self.presenter.words.wait))
        try:
            if path := self.source.close_block(self.writer.session.recordings):
                self.writer.log("recording_saved", name=path.name)
                self.desk.say(f"The recording {path.name} has arrived and is verified.")
        except TransferFailed as failure:
            self.desk.say(f"ATTENTION: {failure}")
            self.writer.log("transfer_failed", name=self.recording, message=str(failure))

    def _run_block(self, block: list[Planned]) -> None:
        requests = self.presenter.requests
        requests.add("recalibrate")
        mixed = len({viewing_text(self.materials.condition(planned)) for planned in block}) > 1
        while "redo" not in requests and (waiting := self._left_of(block)):
            try:
                if "pause" in requests:
                    self._pause()
                elif "recalibrate" in requests:
                    self._calibrate(block[0].block)
                else:
                    self._attempt(waiting[0], say_viewing=mixed)
            except Paused:
                self._heed_escape()
            except FocusLost as lost:
                if not self.presenter.unattended:
                    self._pause(str(lost))

    def _calibrate(self, block: int) -> None:
        """Calibrate until the pass mark is met, or the operator overrides it."""
        while True:
            self.desk.show("calibrating")
            self.validation = self.source.calibrate()
            verdict = judge(self.validation, self.study.tracker.pass_mark)
            errors = asdict(self.validation) if self.validation else {}
            looks = self.source.looks() if self.validation else []
            looks_deg: list[JsonValue] = [[round(deg, 3) for deg in (*dot, *gaze)] for dot, gaze in looks]
            self.writer.log("calibration", block=block, passed=verdict.passed, **errors, looks_deg=looks_deg)
            self.writer.log("tracker_settings", **self.source.settings())
            self.desk.calibrated(verdict, looks)
            self.presenter.forget_inputs()
            if verdict.passed:
                break
            again, override, quit_ = (self.keys[letter].upper() for letter in "roq")
            self.desk.say(
                f"{again} calibrates again, {override} overrides and goes on, and {quit_} saves and quits."
            )
            self.desk.show("poor_calibration", verdict.reason)
            if not (key := self._menu(Frame(text=self.presenter.words.poor_calibration), "rcoq")):
                return
            if key == "o":
                self.writer.log("override", block=block, reason=verdict.reason)
                break
        self.presenter.requests.discard("recalibrate")

    def _attempt(self, planned: Planned, *, say_viewing: bool) -> None:
        """Show a trial. If that is cut short, it stays among the remaining ones."""
        writer, presenter, practice = self.writer, self.presenter, planned.block == PRACTICE_BLOCK
        presenter.show(Frame())
        task = self.materials.prepare(planned, writer.standing, writer.false_starts(planned))
        showing = Showing(writer.new_tag(planned), writer.next_trial(planned.block), task, practice)
        presenter.words = task.condition.words
        presenter.stage.load(task)
        self.desk.announce(showing, planned.block)
        if say_viewing:
            presenter.hold(Frame(text=viewing_text(task.condition)), _REMINDER_S)
        presenter.hold(Frame(), _BLANK_S)
        if presenter.requests:
            return
        gaze_is_true = self.source.check_drift(showing)
        presenter.forget_inputs(but_escape=True)
        if not (gaze_is_true or presenter.requests):
            presenter.requests.add("recalibrate")
        if presenter.requests:
            return
        if not (presenter.unattended or presenter.stage.has_focus()):
            raise FocusLost(_NOT_IN_FRONT)
        trial = Trial(showing, presenter, self.source, writer.session.info.gaze == "mouse", self.listeners)
        try:
            with self.desk.during_trial():
                record = self._record(planned, trial)
        except TrialInterrupted as interruption:
            self.desk.interrupted(planned, showing.tag, str(interruption))
            self.desk.say(f"{interruption} The trial will come again.")
            if isinstance(interruption, FocusLost):
                raise
            return
        except Paused:
            self.desk.interrupted(planned, showing.tag, "The operator stopped it.")
            raise
        self.desk.finished(writer.finished[-1])
        if trial.disturbed:
            self.desk.flag(showing.tag, "Another window came in front during the response.")
        if task.procedure.gives_feedback(practice=practice):
            trial.give_feedback(record.answer, record.n_correct)
        strayed = record.compliance is not None and record.compliance < _LEAST_COMPLIANCE
        if record.fixation_broken or strayed:
            presenter.hold(Frame(text=getattr(presenter.words, task.procedure.viewing)), _REMINDER_S)

    def _record(self, planned: Planned, trial: Trial) -> TrialRecord:
        """Run a trial with the eye tracker recording, and store it."""
        showing, task = trial.showing, trial.task
        repeated = self.writer.begin_trial(planned, showing.tag, task.scene.id)
        try:
            self.source.start_trial(showing)
            trial.play()
            answer = trial.respond()
        except BaseException:
            with suppress(TrackerFault):
                self.source.stop_trial(None)
            raise
        fields = answered(planned, task, answer)
        variables = {"scene": task.scene.id, "block": planned.block, **task.scene.factors, **planned.levels}
        gaze = self.source.stop_trial(trial.outcome(variables | {"n_correct": fields["n_correct"]}))
        fields |= trial.measured()
        record = TrialRecord(
            trial=showing.trial,
            tag=showing.tag,
            repeated=repeated,
            requeued=fields.get("fixation_broken", False) and self._may_requeue(planned),
            validation=self.validation,
            recording=self.recording,
            **fields,
        )
        self.writer.save_trial(record, trial.aligned(gaze))
        return record

    def _may_requeue(self, planned: Planned) -> bool:
        """Once only, or a participant who cannot hold fixation would never finish."""
        return (
            self.materials.condition(planned).procedure.central_fixation == "requeue"
            and planned.block != PRACTICE_BLOCK
            and not any(trial.requeued and trial.planned == planned.index for trial in self.writer.standing)
        )

    def _report(self, block: list[Planned]) -> None:
        session, number, own = self.writer.session, block[0].block, {planned.index for planned in block}
        quality = assess(
            session, self.materials.trial_set, [t for t in self.writer.standing if t.planned in own]
        )
        lines = describe_staircases(session.info, block, self.writer.standing)
        self.desk.say("\n".join([f"{block_name(number)}: {describe(quality)}", *lines]))
        self.writer.log("block_finished", block=number, concerns=[*quality.concerns])


def menu_keys(study: Study) -> dict[str, str]:
    """For each letter of a menu, the key to press: itself, unless the study has taken it."""
    procedures = [condition.procedure for condition in conditions_of(study)]
    taken = {key for procedure in procedures for key in (procedure.yes_key, procedure.no_key)}
    return {"c": "c"} | {letter: spare if letter in taken else letter for letter, spare in _SPARE.items()}

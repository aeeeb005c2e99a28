"""From the operator's checked choices to a running session.

All that can be refused is checked before the id is taken, and as much as possible before a window opens.
"""

import os
import shlex
import subprocess
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path

from pydantic import JsonValue

from calibration.screen import Screen
from experiment.console.link import OpenConsole, open_console
from experiment.errors import INPUT_OR_OS_ERRORS, SessionError
from experiment.flow.presenter import Presenter
from experiment.flow.session import menu_keys, run_session
from experiment.flow.stage import Stage
from experiment.gaze.mouse import MouseGaze
from experiment.gaze.simulated import SimulatedGaze
from experiment.gaze.source import GazeSource, Listener
from experiment.markers.sender import open_markers
from experiment.operator import continuity
from experiment.operator.backup import mirrored
from experiment.operator.crashes import naming_crashes
from experiment.operator.quality import assess, describe, missing_recordings
from experiment.preparation import Options, Setup, prepare
from experiment.record.backups import OFF, backup_in_force, choose_backup, lapsed_backup
from experiment.record.data_folder import DataFolder
from experiment.record.details import store_details
from experiment.record.groups import group_and_visit
from experiment.record.materials import Materials
from experiment.record.planning import plan_session
from experiment.record.schema import PRACTICE_BLOCK
from experiment.record.session import Session
from experiment.record.writer import SessionWriter
from experiment.rig import equipment
from experiment.rig.display import Timing, measure_timing, timing_fault
from experiment.rig.stored_checks import check_to_cite, doubt_about
from experiment.rig.trackers import DRIVERS, Warn
from experiment.study.comparison import differences
from experiment.study.conditions import conditions_of
from experiment.study.details import checked_answers
from experiment.study.schema import Study
from stimuli.trial_set import TrialSet

_TIMING_FLIPS = 60
_TIMING_TRIES = 3


def _say(text: str) -> None:
    print(text, flush=True)


def launch(
    options: Options,
    open_stage: equipment.OpenStage = equipment.open_stage,
    say: Callable[[str], None] = _say,
    listeners: Sequence[Listener] = (),
    open_console: OpenConsole = open_console,
) -> None:
    """Run or resume a session. `say` reaches the operator, and never the participant's screen."""
    folder = DataFolder(options.data)
    with naming_crashes(say):
        if options.visit and folder.find(options.participant):
            options = replace(options, resume=True)
        setup = prepare(options)
    study, gaze, rig = setup.study, setup.gaze, setup.rig
    # The console outlasts the participant's lock, so that it can save a late note.
    with open_console(rig, say) as console, naming_crashes(say := console.say), ExitStack() as stack:
        console.post("preparing", "Making or reading the scenes. A study's first session takes longest.")
        writer = (
            stack.enter_context(folder.resume(options.participant, study, gaze)) if options.resume else None
        )
        trial_set = folder.trial_set_for(study, setup.trial_set)
        for notice in writer.notices if writer else ():
            say(f"ATTENTION: {notice}")
        if writer and not writer.remaining():
            say(_summary(writer, trial_set, options))
            return
        materials = _materials(options, setup, trial_set, writer)

        def warn(text: str) -> None:
            say(f"ATTENTION: {text}")
            if writer:
                writer.log("warning", message=text)

        backup = _backup(options, say)
        about_rig = _about_rig(setup, options.rig, say)
        console.post("preparing", "Opening the participant's window.")
        stage = stack.enter_context(open_stage(study, rig, options.windowed))
        console.post("preparing", "")
        if rig:
            listeners = [stack.enter_context(open_markers(rig.markers, stage.now, warn)), *listeners]
        _require_fonts(stage, study)
        timing = _checked_timing(stage, setup, writer, say)
        presenter = Presenter(stage, timing.pace(study), unattended=gaze == "simulated")
        presenter.words = study.words
        source = _source(setup, presenter, materials, warn)
        stack.callback(source.close)
        if not writer:
            on_screen = {"screen": stage.screen, "px_per_deg": stage.screen.px_per_deg}
            materials.info = materials.info.model_copy(update=on_screen)
            writer = stack.enter_context(folder.start(materials.info))
            _keep_details(options, writer.session, say)
        say(_opening(writer))
        try:
            materials.store_in(writer.session.folder)
            for question in options.agreed:
                writer.log("confirmed", question=question)
            writer.log(
                "started",
                rig=rig.model_dump(mode="json") if rig else None,
                resumed=options.resume,
                visit=writer.remaining()[0].visit,
                refresh_hz=timing.refresh.rate_hz if timing.flip_waits else None,
                px_per_deg=stage.screen.px_per_deg,
                eye=rig.tracker.eye if rig and gaze in DRIVERS and DRIVERS[gaze].chooses_eye else None,
                **about_rig,
            )
            with mirrored(folder, writer.session, backup, say) as backup_faults:
                run_session(writer, materials, presenter, source, console, listeners)
        except INPUT_OR_OS_ERRORS as fault:
            raise SessionError(f"{fault}\n{_next_steps(writer, options)}") from fault
        except Exception as bug:
            bug.add_note(_next_steps(writer, options))
            raise
        say(_summary(writer, trial_set, options) + _about_backup(backup, backup_faults, options))


def _backup(options: Options, say: Callable[[str], None]) -> Path | None:
    folder = DataFolder(options.data)
    if options.backup is not None or lapsed_backup(folder):
        choose_backup(folder, options.backup or OFF)
    if backup := backup_in_force(folder):
        say(f"Finished trials are mirrored to {backup}.")
    return backup


def _about_backup(backup: Path | None, faults: list[str], options: Options) -> str:
    if faults:
        again = _command("backup", "--data", str(options.data))
        return f"\nATTENTION: the backup is incomplete. {faults[0]} To try again: {again}"
    return "\nThe backup is up to date." if backup else ""


def _keep_details(options: Options, session: Session, say: Callable[[str], None]) -> None:
    asked = session.info.study.details
    store_details(session, answers := checked_answers(asked, options.details))
    if (missing := [name for name in asked if name not in answers]) and not session.info.rehearsal:
        say(f"No answer is stored for: {', '.join(missing)}.")


def _about_rig(setup: Setup, rig_file: Path | None, say: Callable[[str], None]) -> dict[str, JsonValue]:
    """Whether the eye tracker covers the arena and has been checked: said, and returned for the log."""
    if setup.rig is None or setup.gaze not in DRIVERS:
        return {}
    beyond = DRIVERS[setup.gaze].beyond_range(setup.rig, setup.study)
    check = check_to_cite(rig_file, setup.rig, setup.gaze) if rig_file else None
    for doubt in filter(None, [beyond, rig_file and doubt_about(check, setup.gaze)]):
        say(f"ATTENTION: {doubt}")
    if check and not check.failed:
        say(f"This rig passed its check on {check.time:%Y-%m-%d}.")
    return {
        "beyond_range": beyond,
        "rig_check": check.model_dump(mode="json", exclude={"rig"}) if check else None,
    }


def _materials(
    options: Options, setup: Setup, trial_set: TrialSet, resumed: SessionWriter | None
) -> Materials:
    """The session's plan, and all that it will show. A new one learns its screen once the window is open."""
    folder = DataFolder(options.data)
    if resumed:
        materials = Materials(resumed.session.info, trial_set, resumed.session.folder)
    else:
        info = plan_session(
            options.participant,
            setup.study,
            trial_set,
            setup.gaze,
            Screen(),
            rig=setup.rig,
            trials=options.trials,
            others=continuity.places_taken(folder, setup.gaze, rehearsal=options.trials is not None),
            group=options.group,
        )
        materials = Materials(info, trial_set)
    sessions = [entry.session for entry in folder.census() if entry.session and not entry.fault]
    materials.gather(s.folder for s in sessions if not differences(s.info.study, materials.info.study))
    return materials


def _require_fonts(stage: Stage, study: Study) -> None:
    texts = []
    for condition in conditions_of(study):
        pages = *condition.procedure.pages, *condition.own_pages
        texts += [condition.procedure.goodbye, *(page.text for page in pages), *condition.words.labels]
        texts += [text for _, text in condition.words if isinstance(text, str)]
    if missing := stage.missing_signs("".join(texts)):
        raise SessionError(
            f"No font on this computer has these signs of the study's texts: {missing[:20]}\n"
            "Install a font for that script, such as one of the Noto fonts."
        )


def _checked_timing(
    stage: Stage, setup: Setup, resumed: SessionWriter | None, say: Callable[[str], None]
) -> Timing:
    for _ in range(_TIMING_TRIES):  # A window that is still going full screen flips irregularly.
        timing = measure_timing(stage, _TIMING_FLIPS, setup.study.words.wait)
        if not (fault := setup.rig and timing_fault(timing, setup.rig)):
            break
    if setup.gaze in DRIVERS:
        if fault:
            raise SessionError(fault)
        if resumed and resumed.session.info.screen != stage.screen:
            raise SessionError(
                "The display's scaling has changed since this session began. Put it back to resume."
            )
    elif fault:
        say(f"ATTENTION: a session with an eye tracker would be refused. {fault}")
    return timing


def _source(setup: Setup, presenter: Presenter, materials: Materials, warn: Warn) -> GazeSource:
    if setup.gaze == "simulated":
        return SimulatedGaze(presenter, materials)
    if setup.gaze in DRIVERS and setup.rig:
        return DRIVERS[setup.gaze].connect(presenter, setup.study, setup.rig, warn)
    return MouseGaze(presenter, setup.study.tracker)


def _opening(writer: SessionWriter) -> str:
    session, waiting = writer.session, writer.today(writer.remaining())
    keys = menu_keys(session.info.study)
    visit = f", {place}" if (place := group_and_visit(session.info, waiting[0].visit)) else ""
    return (
        f"Participant {session.participant}, study {session.info.study.name}, {session.info.gaze} gaze"
        f"{', rehearsal' if session.info.rehearsal else ''}{visit}. Trials to go: {len(waiting)}.\n"
        "Keys: P pauses after the trial, C calibrates after the trial, Escape pauses at once.\n"
        f"In a pause, {keys['g'].upper()} goes on and {keys['q'].upper()} quits."
    )


def _summary(writer: SessionWriter, trial_set: TrialSet, options: Options) -> str:
    trials = [trial for trial in writer.finished if trial.block != PRACTICE_BLOCK]
    if not trials or (len(writer.session.info.blocks) == 1 and not options.resume and not writer.remaining()):
        return _next_steps(writer, options)  # Nothing to add to the block's own verdict.
    overall = describe(assess(writer.session, trial_set, trials))
    return f"Whole session: {overall}\n{_next_steps(writer, options)}"


def _next_steps(writer: SessionWriter, options: Options) -> str:
    session, progress = writer.session, continuity.progress_of(writer)
    place = ["--participant", session.participant, "--data", str(options.data)]
    lines = [f"{progress} are saved in {session.folder}."]
    if missing := missing_recordings(session):
        lines.append(f"Still on the Host: {', '.join(missing)}. To fetch: {_command('recover', *place)}")
    if visit := progress.next_visit:
        lines.append(f"This visit is complete. For the next: {_command(*place, '--visit', visit)}")
    elif progress.finished:
        lines.append("The session is complete.")
    else:
        lines.append(f"To continue: {_command(*place, '--resume')}")
    return "\n".join(lines)


def _command(*arguments: str) -> str:
    quoted = subprocess.list2cmdline(arguments) if os.name == "nt" else shlex.join(arguments)
    return (
        f"{'python run_experiment.py' if Path('run_experiment.py').is_file() else 'mot-experiment'} {quoted}"
    )

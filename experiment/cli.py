"""The operator's commands: `python run_experiment.py`, or `mot-experiment` once installed.

Each command imports what it needs when it runs, so that `--help` answers at once.
"""

import sys
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer
from typer import Option

from experiment.errors import INPUT_ERRORS, INPUT_OR_OS_ERRORS, SessionError
from experiment.operator.crashes import spell_anything
from stimuli.reading.text import count

if TYPE_CHECKING:
    from experiment.preparation import Options

_DATA = Path("data")
_STUDY_HELP = "A built-in study, such as discs or guided-gaze, or a study file."

StudyName = Annotated[str, Option(metavar="STUDY", help=_STUDY_HELP)]
Data = Annotated[Path, Option(metavar="DIR", help="The data folder.")]
Participant = Annotated[str, Option(metavar="ID", help="The participant's id.")]
StoredSet = Annotated[
    Path | None, Option(metavar="DIR", help="A stored trial set, in place of the study's design.")
]
Yes = Annotated[bool, Option("--yes", help="Do not ask for confirmation.")]

app = typer.Typer(add_completion=False, rich_markup_mode=None, pretty_exceptions_enable=False)


@app.callback(invoke_without_command=True)
def session(
    context: typer.Context,
    study: Annotated[str | None, Option("--study", metavar="STUDY", help=_STUDY_HELP)] = None,
    participant: Annotated[str | None, Option(metavar="ID", help="The participant's id.")] = None,
    gaze: Annotated[
        Literal["eyelink", "lsl", "mouse", "simulated"] | None, Option(help="Where gaze comes from.")
    ] = None,
    data: Data = _DATA,
    rig: Annotated[
        Path | None, Option(metavar="FILE", help="The rig file. An eye tracker needs one.")
    ] = None,
    eye: Annotated[Literal["left", "right"] | None, Option(help="Record this eye, not the rig's.")] = None,
    trial_set: StoredSet = None,
    trials: Annotated[
        int | None, Option(min=1, metavar="N", help="Rehearse N trials, without practice.")
    ] = None,
    resume: Annotated[bool, Option("--resume", help="Continue this participant's session.")] = False,
    windowed: Annotated[bool, Option("--windowed", help="Use a window, not the whole screen.")] = False,
    group: Annotated[str | None, Option(metavar="NAME", help="The group that they bring with them.")] = None,
    visit: Annotated[str | None, Option(metavar="NAME", help="Run this visit, if it is their next.")] = None,
    detail: Annotated[
        list[str] | None, Option(metavar="NAME=VALUE", help="One of the study's details, such as age=23.")
    ] = None,
    backup: Annotated[
        str | None, Option(metavar="DIR", help="Mirror the data folder there from now on, or off.")
    ] = None,
    yes: Annotated[
        bool, Option("--yes", help="Say yes to a changed study or rig, or an id that is like another.")
    ] = False,
) -> None:
    """Run a multiple object tracking session. With no options, a dialog asks for them."""
    choices = study, gaze, rig, eye, trial_set, trials, resume, windowed, group, visit
    given = participant is not None or data != _DATA or any([*choices, detail, backup, yes])
    if context.invoked_subcommand:
        if given:
            raise SessionError(
                f"Put the options after the command: {context.invoked_subcommand} --help lists them."
            )
        return
    from experiment.preparation import Options
    from experiment.rig.equipment import require_display

    if participant is not None:
        pairs = [pair.partition("=") for pair in detail or ()]
        if not all(sign for _, sign, _ in pairs):
            raise SessionError("Give each detail as NAME=VALUE, such as --detail age=23.")
        details = {name: value for name, _, value in pairs}
        _launch_once_confirmed(Options(participant, data, *choices, details, backup), yes)
    elif given:
        raise SessionError(
            "A session needs --participant. With no options at all, a dialog asks for everything."
        )
    else:
        require_display()
        from experiment.display.dialog import run_sessions

        run_sessions()


def _launch_once_confirmed(options: "Options", yes: bool) -> None:
    from experiment.launch import launch
    from experiment.operator.continuity import Unconfirmed

    try:
        launch(options)
        return
    except Unconfirmed as doubt:
        questions = doubt.questions
        if yes:
            print(*(f"{question} Yes." for question in questions), sep="\n")
        elif not sys.stdin.isatty():
            raise
        elif not all(map(typer.confirm, questions)):
            raise SessionError("Nothing was started.") from None
    launch(replace(options, agreed=questions))


@app.command()
def init(
    study: StudyName = "discs",
    out: Annotated[
        Path, Option(help="A folder for both files, or a .yaml file for the study alone.")
    ] = Path(),
) -> None:
    """Write a commented study file and rig file to edit."""
    from experiment.operator.overview import overview
    from experiment.operator.templates import write_templates
    from experiment.study.scenes import SceneShares
    from experiment.study.schema import load_study

    settings = load_study(study)
    print(*write_templates(settings, out), sep="\n", flush=True)
    print(*overview(settings, SceneShares(settings).generate()), sep="\n")


@app.command()
def generate(
    out: Annotated[
        Path | None, Option(metavar="DIR", help="Store the scenes in this folder, as a trial set.")
    ] = None,
    study: StudyName = "discs",
    seed: Annotated[
        int | None, Option(min=0, max=2**63 - 1, metavar="N", help="In place of the study's.")
    ] = None,
    tables: Annotated[bool, Option("--tables", help="Also write trajectories.csv and scenes.csv.")] = False,
) -> None:
    """Make a study's scenes, and say how long a session takes."""
    from experiment.operator.overview import overview
    from experiment.study.scenes import SceneShares
    from experiment.study.schema import load_study
    from stimuli.tables import scene_tables
    from stimuli.trial_set import write_trial_set

    if tables and out is None:
        raise SessionError("--tables needs a folder to write to. Give it with --out.")
    settings = load_study(study)
    if seed is not None:
        settings = settings.model_copy(update={"design": settings.design.model_copy(update={"seed": seed})})
    trial_set = SceneShares(settings).generate()
    lines = list(overview(settings, trial_set))
    if out is None:
        print(*lines, "Nothing was stored. To keep the scenes, give --out.", sep="\n")
        return
    with scene_tables(trial_set, out, keep=tables):
        write_trial_set(trial_set, out)
    print(f"{out}: {count(len(trial_set.scenes), 'scene')} and {len(trial_set.practice)} for practice.")
    print(f"Hash: {trial_set.hash}", *lines, sep="\n")


@app.command()
def preview(
    study: StudyName = "discs",
    scene: Annotated[str | None, Option(metavar="ID", help="The scene to show, if not the first.")] = None,
    out: Annotated[Path, Option(metavar="FILE", help="A .png, .mp4 or .gif file.")] = Path("preview.png"),
    trial_set: StoredSet = None,
    condition: Annotated[
        str | None, Option(metavar="LEVELS", help="Such as guided, or viewing=guided,load=4.")
    ] = None,
) -> None:
    """Make a picture or a movie of a trial."""
    from experiment.operator.preview import task_to_preview, write_task
    from experiment.record.results import result_file
    from experiment.study.scenes import SceneShares
    from experiment.study.schema import load_study
    from stimuli.movie import is_movie
    from stimuli.trial_set import read_trial_set

    is_movie(out)  # Refuses a wrong name before the work.
    result, settings = result_file("preview", out), load_study(study)
    scenes = read_trial_set(trial_set) if trial_set else SceneShares(settings).generate()
    task = task_to_preview(SceneShares(settings).study_for(scenes), scenes, condition, scene)
    with result.writing() as draft:
        write_task(task, draft)
    print(
        f"Wrote scene {task.scene.id}{f' with {task.condition.name}' * bool(task.condition.name)} to {out}."
    )


@app.command()
def check(
    rig: Annotated[Path, Option(metavar="FILE", help="The rig file.")] = Path("rig.yaml"),
    study: StudyName = "discs",
    gaze: Annotated[
        Literal["eyelink", "lsl"] | None, Option(help="Check the eye tracker too. Someone must sit at it.")
    ] = None,
) -> None:
    """Check the display's timing and size, and gaze on known dots."""
    from experiment.rig.check import check_rig
    from experiment.rig.file import read_rig
    from experiment.rig.stored_checks import StoredCheck, checks_folder, store_check
    from experiment.study.schema import load_study

    room, settings, findings = read_rig(rig), load_study(study), []
    for finding in check_rig(room, settings, gaze, checks_folder(rig)):
        print(finding, flush=True)
        findings.append(finding)
    result = StoredCheck(study=settings.name, gaze=gaze, rig=room, findings=tuple(findings))
    print(f"The result is kept in {store_check(result, rig)}.")
    if failed := result.failed:
        raise SessionError(f"{rig}: not ready. Mend what failed ({', '.join(failed)}), and check again.")
    print("The rig is ready." if gaze else "The display is ready. --gaze checks the eye tracker too.")


@app.command()
def roster(data: Data = _DATA) -> None:
    """List each participant's progress and data quality."""
    from rich.console import Console

    from experiment.operator.roster import roster
    from experiment.record.data_folder import DataFolder

    notices: list[str] = []
    Console(width=None if sys.stdout.isatty() else 1000).print(roster(DataFolder(data), notices))
    for notice in notices:
        print(notice)


@app.command()
def merge(
    other: Annotated[Path, Option("--from", metavar="DIR", help="Another room's data folder, or a backup.")],
    data: Data = _DATA,
) -> None:
    """Add another folder's sessions to the data folder. The other folder is not changed."""
    from experiment.record import merging
    from experiment.record.data_folder import DataFolder

    print(*merging.merge(DataFolder(other), DataFolder(data)), sep="\n")


@app.command()
def backup(
    data: Data = _DATA,
    to: Annotated[Path | None, Option(metavar="DIR", help="The backup folder, from now on.")] = None,
) -> None:
    """Bring the data folder's backup up to date. Sessions do so by themselves."""
    from experiment.record.backups import backup_in_force, choose_backup
    from experiment.record.data_folder import DataFolder
    from experiment.record.mirror import mirror

    if not (folder := DataFolder(data)).trial_set_folder.is_dir():
        raise SessionError(f"{data}: there are no sessions here. Give the data folder with --data.")
    if to:
        choose_backup(folder, str(to))
    if not (place := backup_in_force(folder)):
        raise SessionError(f"{data} has no backup folder. Name one with --to.")
    print(f"Copying to {place} …", flush=True)
    mirror(folder, DataFolder(place), thorough=True)
    print("The backup is up to date.")


@app.command()
def shortcut(
    out: Annotated[Path | None, Option(metavar="DIR", help="Where to put it, if not the desktop.")] = None,
) -> None:
    """Put a file on the desktop that opens the dialog, in this folder."""
    from platformdirs import user_desktop_path

    from experiment.operator.shortcut import write_shortcut

    print(f"Double-click {write_shortcut(out or user_desktop_path(), Path.cwd())} to start.")


@app.command()
def recover(
    data: Data = _DATA,
    participant: Annotated[str | None, Option(metavar="ID", help="Only this participant's.")] = None,
    rig: Annotated[Path | None, Option(metavar="FILE", help="In place of the session's own rig.")] = None,
) -> None:
    """Fetch the recordings that were left on the EyeLink Host."""
    from experiment.operator import recovery
    from experiment.record.data_folder import DataFolder
    from experiment.rig.file import read_rig

    for line in recovery.recover(DataFolder(data), participant, read_rig(rig) if rig else None):
        print(line, flush=True)


@app.command()
def rename(
    participant: Participant,
    to: Annotated[str, Option(metavar="ID", help="The right id.")],
    data: Data = _DATA,
    yes: Yes = False,
) -> None:
    """Correct a mistyped id. The change is logged."""
    from experiment.operator.backup import update_backups
    from experiment.record.data_folder import DataFolder

    folder = DataFolder(data)
    entry = folder.entry(participant)
    session = entry.session or entry.usable()
    if not yes:
        started = f"{session.info.started:%Y-%m-%d %H:%M}"
        typer.confirm(f"Change the id {session.participant}, who started on {started}, to {to}?", abort=True)
    folder.rename(participant, to)
    print(f"{session.participant} is now {to}.", flush=True)
    for line in update_backups(folder):
        print(line)


@app.command()
def regroup(
    participant: Participant,
    to: Annotated[str, Option(metavar="GROUP", help="The right group.")],
    data: Data = _DATA,
    yes: Yes = False,
) -> None:
    """Correct a participant's group. The change is logged."""
    from experiment.operator.regrouping import consequences
    from experiment.record.backups import backup_in_force
    from experiment.record.data_folder import DataFolder
    from experiment.record.mirror import mirror

    folder = DataFolder(data)
    entry = folder.entry(participant)
    print(consequences(entry, to), flush=True)
    if not yes:
        typer.confirm("Correct the group?", abort=True)
    folder.regroup(participant, to)
    print("The correction is logged.", flush=True)
    if place := backup_in_force(folder):
        try:
            mirror(folder, DataFolder(place))
        except INPUT_OR_OS_ERRORS as error:
            print(f"ATTENTION: the backup may lack it. {error} Run `backup` to try again.")


@app.command()
def withdraw(participant: Participant, data: Data = _DATA, yes: Yes = False) -> None:
    """Delete the data of a participant who withdraws. Only the id stays, in the log."""
    from experiment.operator.backup import update_backups
    from experiment.operator.quality import opened_recordings
    from experiment.record.data_folder import DataFolder
    from experiment.record.errors import RecordError
    from stimuli.cache import cache_folder, kept_results

    folder = DataFolder(data)
    entry = folder.entry(participant)
    try:
        on_host = opened_recordings(entry.session or entry.usable())
    except RecordError:  # A damaged file must not stand between people and the deletion of their data.
        on_host = ["any recordings of this session, whose files here were too damaged to name them"]
    question = f"This deletes all data of {entry.participant} for good. Type the id to confirm"
    if not yes and typer.prompt(question).strip() != entry.participant:
        raise SessionError("That is not the id. Nothing was deleted.")
    folder.withdraw(participant)
    print(f"The data of {entry.participant} are deleted. Reports, exports and copies may still hold them.")
    if on_host:
        print(f"Delete these on the Host too: {', '.join(on_host)}.")
    try:
        for path in kept_results(cache_folder()):  # They include whole reports, and are not filed by person.
            path.unlink(missing_ok=True)
    except OSError as error:
        print(f"ATTENTION: delete {cache_folder()} too. It may hold a report with their data. {error}")
    sys.stdout.flush()  # A backup's drive may hang.
    for line in update_backups(folder):
        print(line)


def main() -> None:
    """Run a command. A fault in its input ends it with the message alone."""
    spell_anything()
    try:
        app()
    except INPUT_ERRORS as error:
        sys.exit(str(error))
    except OSError as error:
        sys.exit(f"{error}\nCheck the path, your access to it, and the space on the disk.")

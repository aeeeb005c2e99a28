"""Cohorts of simulated participants, whose differences have a known cause."""

import shutil
from collections.abc import Iterator, Sequence
from pathlib import Path

from analysis.cohorts.cohort import Cohort
from analysis.cohorts.reduction import cohort_of
from analysis.errors import AnalysisError
from analysis.reading.procedures import raw_trial, staircase_facts
from analysis.reading.raw import RawTrial, Source
from analysis.running.models import choose_model
from analysis.running.processes import share_out
from calibration.screen import fitted_screen
from experiment.record.census import SESSIONS_FOLDER
from experiment.record.data_folder import DataFolder
from experiment.record.ids import folder_name, seed_of
from experiment.record.materials import Materials
from experiment.record.planning import plan_session
from experiment.record.schema import Assignment, SessionInfo
from experiment.record.sitting import simulated_trials
from experiment.study.scenes import SceneShares
from experiment.study.schema import Study
from experiment.study.simulated import Simulator
from model.observers import Differences, Observer, draw_observers
from model.registry import ModelLike
from stimuli.reading.parsing import find_table
from stimuli.scene import FloatArray
from stimuli.trial_set import TrialSet

MAX_PARTICIPANTS = 5000
NOMINAL_SCREEN_PX = (1920, 1080)


def synthesize(
    study: Study, participants: int, out: Path, *, seed: int = 0, differences: Differences = "gaze"
) -> None:
    """Write ordinary session records, marked as simulated. Each one's log has its planted truth."""
    folder = DataFolder(out)
    if not 1 <= participants <= MAX_PARTICIPANTS:
        raise AnalysisError(f"Cannot simulate {participants} participants. Ask for 1 to {MAX_PARTICIPANTS}.")
    if folder.census() or (out.is_dir() and find_table(out, "trials")):
        raise AnalysisError(
            f"{out}: holds sessions or tables already, and simulated ones never join them. Use a new folder."
        )
    trial_set = folder.trial_set_for(study)
    simulator, cues = Simulator(study.model), dict[str, FloatArray]()
    simulator.take_in(trial_set, study.display)
    observers = draw_observers(participants, differences, seed)
    plans = _plans(study, trial_set, observers, seed)
    for info, _ in plans[: SceneShares(study).rotations]:  # These need most of the cues, which take a while.
        Materials(info, trial_set, cues=cues).gather([])

    def sit(plan: tuple[SessionInfo, Observer]) -> None:
        info, observer = plan
        # The folder had no sessions, so this is only what a helper that failed has left.
        shutil.rmtree(out / SESSIONS_FOLDER / folder_name(info.participant), ignore_errors=True)
        with folder.start(info, durable=False) as writer:
            writer.log("synthesized", seed=seed, differences=differences, observer=observer.model_dump())
            materials = Materials(info, trial_set, writer.session.folder, durable=False, cues=cues)
            for done, gaze in simulated_trials(materials, simulator, observer):
                writer.save_trial(done.record, gaze)

    share_out(sit, plans, "Simulating participants")


def synthetic_cohort(
    study: Study,
    observers: Sequence[Observer],
    *,
    seed: int = 0,
    trial_set: TrialSet | None = None,
    model: ModelLike | None = None,
) -> Cohort:
    """A cohort of simulated participants, marked as such. It is what `synthesize` writes, but in memory.

    observers: who takes part, from `model.draw_observers`.
    trial_set: the scenes to show. None generates the study's.
    model: the model that does their tracking. None takes the study's.
    """
    scenes = trial_set or SceneShares(study).generate()
    simulator, cues = Simulator(choose_model(study.model, model)), dict[str, FloatArray]()
    simulator.take_in(scenes, study.display)
    plans = {plan[0].participant: plan for plan in _plans(study, scenes, observers, seed)}

    def trials_of(participant: str) -> Iterator[RawTrial]:
        info, observer = plans[participant]
        trials = list(simulated_trials(Materials(info, scenes, cues=cues), simulator, observer))
        staircases = staircase_facts(info, [done for done, _ in trials])
        for done, gaze in trials:
            scene, block = done.task.scene, done.record.block
            facts = {"data_kind": "simulated", "rehearsal": False, "gaze_from": "live", "block": block}
            yield raw_trial(
                participant, done, gaze, scene.time_s, facts | staircases.get(done.record.trial, {})
            )

    return cohort_of(Source(Path("synthetic"), study, scenes.scenes, scenes, list(plans), trials_of, []))


def _plans(
    study: Study, trial_set: TrialSet, observers: Sequence[Observer], seed: int
) -> list[tuple[SessionInfo, Observer]]:
    screen = fitted_screen(NOMINAL_SCREEN_PX, study.arena_deg)
    plans: list[tuple[SessionInfo, Observer]] = []
    others: list[Assignment] = []
    for number, observer in enumerate(observers, start=1):
        name, own_seed = f"sim{number:03}", seed_of(f"{seed} {number}")
        info = plan_session(
            name, study, trial_set, "simulated", screen, seed=own_seed, others=others, practice=False
        )
        plans.append((info, observer))
        others.append(info.assignment)
    return plans

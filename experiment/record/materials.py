"""Turn a planned trial into a task: its settings, scene, gaze cue, probes and instruction pictures.

Whatever the trial set does not hold is stored in the session's folder before it is shown, and read from there
ever after.
"""

import hashlib
import io
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np
from PIL import Image, ImageOps

from calibration.trace import GazeTrace
from experiment.record.cues import cue_of
from experiment.record.errors import RecordError
from experiment.record.files import write_atomically
from experiment.record.names import any_case
from experiment.record.schedule import speed_of
from experiment.record.schema import Planned, SessionInfo, TrialRecord
from experiment.record.traces import read_trace, write_trace
from experiment.study.conditions import Condition, conditions_of, name_of
from experiment.study.errors import StudyError
from experiment.study.procedure import ALTERNATING_CUES, Page
from experiment.study.responses import ProbeOne, Response
from experiment.study.scenes import scene_like
from experiment.study.task import Task, draw_dots
from stimuli.errors import StimulusError
from stimuli.packed_set import SUFFIX, packed, read_packed
from stimuli.progress import progress
from stimuli.scene import FloatArray, Scene
from stimuli.trial_set import TrialSet, read_trial_set

SCENES_FOLDER, CUES_FOLDER, PICTURES_FOLDER = "scenes", "cues", "instructions"
_TOP_SPEED_TRIES = 3
_SEEDS_TRIED = 100
LONGEST_SIDE_PX = 2400


@dataclass
class Materials:
    """One session's. Without a `folder`, nothing is stored."""

    info: SessionInfo
    trial_set: TrialSet
    folder: Path | None = None
    durable: bool = True
    cues: dict[str, FloatArray] = field(default_factory=dict)
    """Those that are known already. Sessions of one study can share them."""

    def __post_init__(self) -> None:
        self._conditions = {condition.name: condition for condition in conditions_of(self.info.study)}
        self._pictures: dict[str, bytes] = {}

    def condition(self, planned: Planned) -> Condition:
        if (name := name_of(planned.levels)) not in self._conditions:
            raise RecordError(f"The plan of {self.info.participant} has {name}, which their study lacks.")
        return self._conditions[name]

    def question(self, planned: Planned) -> Response:
        """What a trial asks, by the rule that this session began with."""
        question = self.condition(planned).procedure.question
        return (
            replace(question, anywhere=self.info.probes_anywhere)
            if isinstance(question, ProbeOne)
            else question
        )

    def gather(self, sessions: Iterable[Path] = ()) -> None:
        """Do the slow work, and all that can fail, before the session.

        Cues in `sessions` are reused, unless their file is at hand: it may have been corrected since.
        """
        sessions = list(sessions)
        self.try_top_speeds()
        for page in self._pages():
            if page.picture and not ((stored := self.picture(page)) and stored.exists()):
                self._pictures[page.picture] = as_png(Path(page.picture))
        for scene, condition in progress(self._guided(), "Finding the gaze cues"):
            name = self._cue_name(scene, condition)
            stored = next((path for s in sessions if (path := s / CUES_FOLDER / name).is_file()), None)
            source = condition.procedure.replayed_cue
            if stored and name not in self.cues and not (source and source.exists()):
                self.cues[name] = read_trace(stored).xy_deg
            self._cue(scene, condition, self.trial_set)

    def try_top_speeds(self) -> None:
        """Refuse now a staircase that could climb to a speed at which no scene can be made."""
        alike = {
            (name_of(planned.levels), name_of(self.trial_set.scene(planned.scene).factors)): planned
            for planned in self.info.plan
            if planned.staircase
        }
        for planned in alike.values():
            condition, pattern = self.condition(planned), self.trial_set.scene(planned.scene)
            settings = condition.procedure.adaptive_speed
            fastest = settings.speed_range[1] * max(1, settings.share_of_threshold)
            try:
                for attempt in range(_TOP_SPEED_TRIES):
                    scene_like(pattern, condition.design, fastest, "top", attempt)
            except StimulusError as error:
                raise StudyError(
                    f"A staircase of {self.info.study.name} could reach a speed at which the session would "
                    f"stop. Lower the top of adaptive_speed.speed_range.\n{error}"
                ) from None

    def store_in(self, folder: Path) -> None:
        """Keep what was gathered with the session, so that no later visit needs the study's own files."""
        self.folder = folder
        for picture, content in self._pictures.items():
            write_atomically(self._path(PICTURES_FOLDER, f"{_digest(picture)}.png"), content)
        for scene, condition in self._guided():
            self._cue(scene, condition, self.trial_set)

    def picture(self, page: Page) -> Path | None:
        """The stored copy of a page's picture."""
        stored = page.picture and self.folder
        return self._path(PICTURES_FOLDER, f"{_digest(page.picture)}.png") if stored else None

    def prepare(self, planned: Planned, finished: Sequence[TrialRecord], false_starts: int = 0) -> Task:
        """The task to show next. After a false start, a staircase goes on with a scene not yet seen."""
        condition, scenes, name = self.condition(planned), self.trial_set, planned.scene
        if (speed := speed_of(self.info, planned, finished)) is not None:
            name = f"m{_digest(self.info.seed, planned.index, false_starts * planned.adapts, speed)}"
            try:
                scenes = self._stored_scene(name)
            except StimulusError:  # It is new, or a copy of it was cut short.
                scenes = self._new_scene(planned, speed, name)
                if self.folder:
                    path = self._path(SCENES_FOLDER, name + SUFFIX)
                    write_atomically(path, packed(scenes), durable=self.durable)
        scene = scenes.scene(name)
        rng = np.random.default_rng([self.info.seed, planned.index])
        return Task(
            scene,
            scenes,
            condition,
            self.question(planned).drawn(scene, rng, target=planned.probe_target is not False),
            self._cue(scene, condition, scenes) if condition.procedure.gaze_cue else None,
            draw_dots(scene, condition.procedure, rng),
        )

    def shown_in(self, trial: TrialRecord) -> Task:
        """The task of a finished trial, from the record alone: nothing is computed anew."""
        planned = self.info.plan[trial.planned or 0]
        condition, scenes, cue_deg = self.condition(planned), self.trial_set, None
        if planned.staircase is not None:
            if not trial.scene.isalnum():
                raise RecordError(f"{self.folder}: {trial.scene!r} is not the name of a scene.")
            scenes = self._stored_scene(trial.scene)
        scene = scenes.scene(trial.scene)
        if condition.procedure.gaze_cue:
            cue_deg = read_trace(self._path(CUES_FOLDER, self._cue_name(scene, condition))).xy_deg
        response = replace(self.question(planned), probed=trial.probed)
        return Task(scene, scenes, condition, response, cue_deg, tuple(shown.dot for shown in trial.dots))

    def _new_scene(self, planned: Planned, speed: float, name: str) -> TrialSet:
        """In a dense design a seed can fail by chance, and would again on resuming, so the next is tried."""
        pattern, design = self.trial_set.scene(planned.scene), self.condition(planned).design
        *seeds, last = range(self.info.seed, self.info.seed + _SEEDS_TRIED)
        for seed in seeds:
            with suppress(StimulusError):
                return scene_like(pattern, design, speed, name, seed)
        return scene_like(pattern, design, speed, name, last)

    def _stored_scene(self, name: str) -> TrialSet:
        """A scene that a staircase made. Format 2 has a folder for each."""
        if self.folder:
            for spelt in (Path, any_case):  # The second lists the whole folder.
                scenes = spelt(self.folder / SCENES_FOLDER)
                if (file := spelt(scenes / f"{name}{SUFFIX}")).exists():
                    return read_packed(file)
                if (folder := spelt(scenes / name)).exists():
                    return read_trial_set(folder)
        raise StimulusError(
            f"{self.folder}: its scene {name} is missing. Restore {SCENES_FOLDER} from a backup."
        )

    def _pages(self) -> list[Page]:
        return [page for c in self._conditions.values() for page in (*c.procedure.pages, *c.own_pages)]

    def _guided(self) -> list[tuple[Scene, Condition]]:
        return [
            (self.trial_set.scene(planned.scene), condition)
            for planned in self.info.plan
            if (condition := self.condition(planned)).procedure.gaze_cue and planned.staircase is None
        ]

    def _cue(self, scene: Scene, condition: Condition, scenes: TrialSet) -> FloatArray:
        name = self._cue_name(scene, condition)
        if self.folder and (path := self._path(CUES_FOLDER, name)).exists():
            return read_trace(path).xy_deg
        if name not in self.cues:
            found_deg = cue_of(scene, condition, scenes, self.info.study.model)
            self.cues[name] = found_deg.astype(np.float32).astype(float)  # As it will be read back.
        if self.folder:
            write_trace(
                path,
                GazeTrace(scene.time_s.astype(float), self.cues[name].astype(float)),
                durable=self.durable,
            )
        return self.cues[name]

    def _cue_name(self, scene: Scene, condition: Condition) -> str:
        cue, mask = condition.procedure.gaze_cue, condition.procedure.mask
        dwell_s = [condition.procedure.gaze_cue_dwell_s] * (cue in ALTERNATING_CUES)
        return f"{_digest(scene.id, cue, *(mask if mask and cue == 'ideal' else dwell_s))}.parquet"

    def _path(self, part: str, name: str) -> Path:
        assert self.folder is not None
        return any_case(any_case(self.folder / part) / name)


def _digest(*parts: object) -> str:
    return hashlib.sha256(" ".join(map(str, parts)).encode()).hexdigest()[:12]


def as_png(path: Path) -> bytes:
    """The picture upright and no larger than a screen needs, without the file's metadata."""
    try:
        with Image.open(path, formats=("PNG", "JPEG")) as file:
            picture = (ImageOps.exif_transpose(file) or file).convert("RGBA")
    except (OSError, Image.DecompressionBombError) as error:
        raise StudyError(
            f"{path}: this picture cannot be read ({getattr(error, 'strerror', None) or error}). "
            "Give a PNG or JPEG file."
        ) from None
    picture.thumbnail((LONGEST_SIDE_PX, LONGEST_SIDE_PX))
    picture.save(content := io.BytesIO(), "PNG")
    return content.getvalue()

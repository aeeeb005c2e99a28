"""A scene as a video sequence in the conventions of MOTChallenge (Milan et al. 2016, arXiv:1603.00831)."""

import re
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from analysis.errors import AnalysisError
from analysis.sources import load_scenes, load_source_study
from experiment.study.schema import Study, load_study
from stimuli.rendering import Canvas
from stimuli.scene import FloatArray, Scene
from stimuli.scenery import Palette, Scenery
from stimuli.trial_set import TrialSet

# These are fixed, so that results made from any export of a scene can be read back without it.
FRAME_RATE_HZ = 30
LONGER_SIDE_PX = 1024


@dataclass(frozen=True, eq=False)
class Sequence:
    """One scene on a pixel grid."""

    name: str
    canvas: Canvas

    @property
    def scene(self) -> Scene:
        return self.canvas.scene

    @property
    def xy_deg(self) -> FloatArray:
        """(frames, objects, 2). MOTChallenge numbers both frames and objects from 1."""
        return self.scene.positions_at(self.scene.times_at(FRAME_RATE_HZ))

    @property
    def boxes_px(self) -> FloatArray:
        """(frames, objects, 4): left, top, width and height, where the top left pixel is (1, 1)."""
        centre_px = self.canvas.to_px(self.xy_deg)
        size_px = np.broadcast_to(self.scene.size_deg * self.canvas.px_per_deg, centre_px.shape)
        return np.concatenate([centre_px - size_px / 2 + 1, size_px], axis=-1)


def load_sequences(source: Path) -> tuple[dict[str, Sequence], Study, TrialSet | None]:
    """The sequences of a data folder, trial set or folder of tables, by name, and what they come from."""
    scenes, trial_set = load_scenes(source)
    study = _study(source, trial_set)
    sequences: dict[str, Sequence] = {}
    scene_of_folder: dict[str, str] = {}
    for scene in scenes.values():
        name = "motgaze-" + re.sub(r"[^\w-]", "_", scene.id, flags=re.ASCII)
        if (other := scene_of_folder.setdefault(name.lower(), scene.id)) != scene.id:
            raise AnalysisError(
                f"{source}: scenes {other} and {scene.id} would share the folder {name}. "
                "Give them ids that differ in more than case and punctuation."
            )
        sequences[name] = Sequence(name, _canvas(scene, trial_set, study.display.palette))
    return sequences, study, trial_set


def _study(source: Path, trial_set: TrialSet | None) -> Study:
    """The recorded study or, where there is none, the built-in one with such objects."""
    if study := load_source_study(source):
        return study
    study = load_study("occlusion" if trial_set and trial_set.pictures else "discs")
    return study.model_copy(update={"design": trial_set.design}) if trial_set else study


def _canvas(scene: Scene, trial_set: TrialSet | None, palette: Palette) -> Canvas:
    if trial_set:
        (width_deg, height_deg), pictures = trial_set.design_of(scene.id).arena_deg, trial_set.pictures
    else:  # Tables do not give the arena: take the smallest that holds the objects, in whole degrees.
        reach_deg = (np.abs(scene.xy_deg) + scene.size_deg / 2).max(axis=(0, 1))
        (width_deg, height_deg), pictures = np.ceil(2 * reach_deg).tolist(), {}
    px_per_deg = LONGER_SIDE_PX / max(width_deg, height_deg)
    return Canvas(Scenery(scene, palette), pictures, (width_deg, height_deg), px_per_deg)

"""A study whose settings make sense together, and how a command finds one."""

from pathlib import Path
from typing import Self, TypeVar

from pydantic import model_validator

from experiment.study.code import unmarked
from experiment.study.conditions import conditions_of
from experiment.study.contradictions import refuse_contradictions, require_fit_to_run
from experiment.study.errors import StudyError
from experiment.study.procedure import COMPUTED_CUES
from experiment.study.published_finding import FINDINGS
from experiment.study.reading import read_settings
from experiment.study.section import with_text
from experiment.study.settings import StudySettings
from stimuli.design_settings import BUILT_IN_PICTURES

BUILT_IN = {path.stem: path for path in sorted((Path(__file__).parent / "builtin").glob("*.yaml"))}
Stated = TypeVar("Stated", bound=StudySettings)

_PATHS = ("source", "coco_images", "trajectories", "scenes_table", "gaze_cue", "picture")
_NO_PATHS = (BUILT_IN_PICTURES, "off", *COMPUTED_CUES)


class Study(StudySettings):
    """Everything that defines an experiment and its model, whichever rig it runs on."""

    @property
    def arena_deg(self) -> tuple[float, float]:
        """The width and height that hold every condition's arena."""
        widths, heights = zip(*(condition.design.arena_deg for condition in conditions_of(self)), strict=True)
        return max(widths), max(heights)

    @model_validator(mode="after")
    def _makes_sense(self) -> Self:
        refuse_contradictions(self)
        return self


def load_study(study: str | Path, *, to_run: bool = True) -> Study:
    """A built-in study or a finding's study by its name, or the study in a YAML file.

    to_run: false for a study that only describes data, which may be older than some of the checks.

    Raises StudyError, with the line and the remedy, for an unknown key or an impossible value.
    """
    path = (FINDINGS | BUILT_IN).get(str(study), Path(study))
    if not path.is_file():
        raise StudyError(
            f"{study}: there is no such study. Give the path of a YAML file, or one of: "
            f"{', '.join(BUILT_IN)}. `mot-analysis benchmark --list` names the classic experiments."
        )
    loaded = with_paths_from(unmarked(read_settings(path, Study)), path.parent)
    if to_run:
        require_fit_to_run(loaded, path)
    if str(study) in BUILT_IN:  # It stands for its paper's model, and so states every setting of that.
        return loaded.model_copy(update={"model": loaded.model.model_validate(loaded.model.model_dump())})
    return loaded


def with_paths_from(study: Stated, folder: Path) -> Stated:
    """The study with absolute paths, in its levels too."""
    if (model := study.model.with_paths_from(folder)) is not study.model:
        study = study.model_copy(update={"model": model})

    def resolved(text: str, place: tuple[str, ...]) -> str:
        is_path = place[-1] in _PATHS and "details" not in place  # A detail may be called `source`.
        if is_path and text.lower() not in _NO_PATHS:
            return str((folder / Path(text).expanduser()).resolve())
        return text

    return with_text(study, resolved)

"""The occlusion model (Peters, Butkus & Kriegeskorte 2024), as the tools see it."""

from pathlib import Path
from statistics import fmean
from typing import Any, Self

from numpy.typing import ArrayLike

from model.interface import Embedding, Ranges
from model.occlusion.settings import OcclusionSettings
from model.stimulus import Stimulus
from model.tracking import Tracking

PAPER_NOISE = {"mean_precision": 22.5, "appearance_noise_gain": 1.0}
"""The paper's literal values (section 3.1.2)."""


class OcclusionModel(OcclusionSettings):
    """A box filter and an appearance memory for every object, matched to noisy detections."""

    @property
    def name(self) -> str:
        name = "occlusion-literal" if PAPER_NOISE.items() <= self.settings.items() else "occlusion"
        return name if self.variant == "fixation" else f"{name} ({self.variant})"

    def track(self, stimulus: Stimulus, gaze_deg: ArrayLike, **options: Any) -> Tracking:
        from model.occlusion.tracker import track_occlusion

        return track_occlusion(stimulus, gaze_deg, self, **options)

    @property
    def runs_in_threads(self) -> bool:
        return True

    @property
    def default_runs(self) -> int:
        return 8  # A run costs as much as about fifty of the disc model.

    @property
    def embedding(self) -> Embedding | None:
        embedding = Embedding(self.network, self.frame_rate_hz, self.detected_share)
        return embedding if self.appearance_weight > 0 else None

    @property
    def needs_trial_set(self) -> bool:
        return True

    @property
    def for_identical_objects(self) -> Self:
        return self.with_settings(appearance_weight=0)

    @property
    def fitted_to(self) -> tuple[str, ...]:
        return ("pictures-load", "pictures-occlusion", "pictures-similarity")

    def with_paths_from(self, folder: Path) -> Self:
        if Path(self.network).suffix != ".pt2":
            return self
        return self.model_copy(update={"network": str((folder / Path(self.network).expanduser()).resolve())})

    @property
    def ranges(self) -> Ranges:
        ranges = {"position_slope_per_deg": (0.0, 0.3)} if self.variant == "fixation" else {}
        if self.embedding and self.variant != "base":
            ranges["appearance_noise_gain"] = (1, 16)
        return ranges

    @property
    def description(self) -> str:
        return f"The model of Peters, Butkus and Kriegeskorte (2024), variant “{self.variant}”"

    @property
    def summary(self) -> str:
        sight = ", and sees them less sharply the farther they are from gaze" * (self.variant == "fixation")
        return f"It follows objects by their motion and any difference in their looks{sight}."

    @property
    def method_notes(self) -> list[str]:
        notes = []
        if self.embedding:
            notes.append(
                f"Appearance was embedded by an ImageNet ResNet50 ({self.network}) with PCA and whitening, "
                "not by the paper's re-identification network."
                if self.network == OcclusionModel().network
                else f"Appearance was embedded by {self.network} [add: architecture and training] with PCA "
                "and whitening."
            )
        return [*notes, *self._noise_notes, *self.caveats]

    @property
    def caveats(self) -> list[str]:
        return [
            "In motgaze's validation this model does not reproduce the paper's effect of gaze: its fixation "
            "variant is about as accurate as its constant one, and little worse when it looks at the "
            "nontargets. So it cannot show that gaze does not matter to people."
        ]

    @property
    def _noise_notes(self) -> list[str]:
        if self.variant == "base":
            return []
        default = OcclusionModel()
        scale = (PAPER_NOISE["mean_precision"] / self.mean_precision) ** 0.5
        ratios = {"position": scale * fmean(self.position_sd_px) / fmean(default.position_sd_px)}
        if self.embedding:
            level = self.appearance_noise_gain * fmean(self.appearance_sd)
            ratios["appearance"] = scale * level / fmean(default.appearance_sd)
        times = " and ".join(f"{float(f'{ratio:.2g}'):g} times for {name}" for name, ratio in ratios.items())
        noise = f"Compared with the paper's, the mean standard deviation of the noise was {times}"
        levels = {"position_sd_px", "appearance_sd", *PAPER_NOISE}
        if self.embedding and not levels & self.departures.keys():
            noise += ", values tuned to the mean accuracy of the paper's constant model"
        return [f"{noise}."]

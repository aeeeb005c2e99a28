"""The serial model, as the tools see it."""

from collections.abc import Mapping
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from model.interface import Embedding, Ranges, Stepper
from model.serial.settings import SerialSettings
from model.stimulus import SEEN_SHARE, FloatArray, Stimulus
from model.tracking import Tracking

NETWORK = "microsoft/resnet-50"
APPEARANCE_RATE_HZ = 30.0
"""That of the occlusion model, so that the two share their embeddings."""


class SerialModel(SerialSettings):
    """Kalman filters that take turns at each hemifield's attention. It can choose its own gaze."""

    def track(self, stimulus: Stimulus, gaze_deg: ArrayLike | None, **options: Any) -> Tracking:
        from model.serial.tracker import track_serially

        return track_serially(stimulus, gaze_deg, self, **options)

    def stepper(self, stimulus: Stimulus) -> Stepper:
        from model.serial.runs import Trial

        return Trial.of(stimulus, self)

    def fixation_density(
        self, stimulus: Stimulus, start_s: ArrayLike, xy_deg: ArrayLike, at_deg: ArrayLike | None = None
    ) -> FloatArray:
        """The probability, per square degree, of each of a trial's fixations after the first.

        start_s is (fixations,) and xy_deg (fixations, 2). Each is predicted from the scene as it begins and
        from the fixations before it, for someone who holds every target. With `at_deg` (..., 2) the result is
        a map for each, (..., fixations − 1): the density at those places.
        """
        from model.serial.goals import density_at, goals_in, situations

        goals = goals_in(situations(stimulus, start_s, xy_deg), self.looking)
        return density_at(
            goals, np.asarray(xy_deg)[1:] if at_deg is None else np.asarray(at_deg)[..., None, :]
        )

    @property
    def runs_in_threads(self) -> bool:
        return True

    @property
    def chooses_gaze(self) -> bool:
        return True

    @property
    def embedding(self) -> Embedding | None:
        embedding = Embedding(NETWORK, APPEARANCE_RATE_HZ, SEEN_SHARE, optional=True)
        return embedding if self.appearance_sensitivity else None

    @property
    def for_identical_objects(self) -> Self:
        return self.with_settings(appearance_sensitivity=0)

    @property
    def ranges(self) -> Ranges:
        return {
            "skill": (0.3, 3),
            "clock_hz": (10, 45),
            "noise_sd_deg": (0.005, 0.15),
            "crowding_cost": (0.2, 20),
            "grace_s": (0.05, 1),
            "lapse_rate": (0, 0.5),
        }

    @property
    def candidates(self) -> Mapping[str, tuple[str, ...]]:
        """Few at a time: one study seldom pins down more, and the rest are known from other people."""
        return {"skill": ("skill",), "combined": ("skill", "noise_sd_deg", "grace_s")}

    @property
    def fitted_to(self) -> tuple[str, ...]:
        data = ("expertise", "battery", "blanks", "brownian", "ellipse", "offcentre", "rings", "structure")
        fitted = (
            *("load-and-speed", "speed-online", "load-to-five", "speed-limit-by-load", "speed-alone"),
            *("hemifield-advantage", "straight-paths", "brief-occlusion", "blank-length", "frequency-limit"),
            *("frequency-limit-by-load", "ring-speed-by-radius", "pictures-load", "pictures-similarity"),
            *("blank-position", "position-lag", "spacing", "gaze-at-centre", "gaze-by-load", "gaze-lag"),
        )
        reasons_for_its_form = ("more-nontargets", "identity-swaps", "rescue-saccades")
        return (*data, *fitted, *reasons_for_its_form)

    @property
    def description(self) -> str:
        return (
            "The serial model of motgaze, in which the Kalman filters of Upadhyayula and Flombaum (2020) "
            "take turns at one focus of attention in each hemifield"
        )

    @property
    def summary(self) -> str:
        return (
            "It attends to one target at a time on each side of gaze, and loses those that wait too long "
            "while they are fast, crowded or far from gaze."
        )

    @property
    def departures(self) -> dict[str, Any]:
        """All of them, because the defaults are estimates that a later version may revise."""
        changed = self.looking.model_dump(exclude_defaults=True)
        return self.model_dump(exclude={"kind", "variant", "looking"}) | changed

    @property
    def method_notes(self) -> list[str]:
        return [
            "Its default parameters were fitted to eight public data sets and to published findings, which "
            "motgaze's manual lists. Agreement with any of those is no independent test of the model."
        ]

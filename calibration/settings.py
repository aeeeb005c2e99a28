"""The `tracker:` section of a study. The defaults are those of Upadhyayula & Flombaum (2020)."""

from typing import Literal, Self

from pydantic import Field, model_validator

from calibration.section import Section


class Parser(Section):
    """When eye movement counts as a saccade: the EyeLink's cognitive configuration."""

    velocity_deg_s: float = Field(default=30.0, ge=5, le=500)
    """Gaze faster than this is a saccade."""
    acceleration_deg_s2: float = Field(default=8000.0, ge=500, le=100_000)
    """Gaze that accelerates more than this is a saccade. Only the EyeLink's own parser uses it."""
    motion_deg: float = Field(default=0.15, ge=0, le=2)
    """A saccade must move gaze at least this far."""
    pursuit_fixup_deg_s: float = Field(default=60.0, ge=0, le=200)
    """The most by which smooth pursuit raises the velocity threshold."""


COGNITIVE = Parser()


class PassMark(Section):
    """The largest validation errors with which a block may start without an override."""

    mean_error_deg: float = Field(default=1.0, gt=0, le=10)
    """Limit on the mean error over the validation points."""
    max_error_deg: float = Field(default=1.5, gt=0, le=20)
    """Limit on the error at the worst point."""

    @model_validator(mode="after")
    def _worst_is_above_mean(self) -> Self:
        if self.max_error_deg < self.mean_error_deg:
            raise ValueError("max_error_deg is below mean_error_deg. Raise the first or lower the second.")
        return self


class TrackerSettings(Section):
    """How gaze is calibrated, checked and parsed."""

    calibration: Literal["HV5", "HV9", "HV13"] = "HV13"
    """The calibration before each block: 5, 9 or 13 points."""
    pass_mark: PassMark = PassMark()
    """What a validation must reach. The defaults are what SR Research calls good."""
    drift_check: bool = True
    """Check gaze on a central dot before each trial."""
    drift_limit_deg: float = Field(default=2.0, ge=0.25, le=10)
    """How far from that dot gaze may be. The check never shifts the calibration."""
    parser: Parser = COGNITIVE
    """Thresholds that divide gaze into fixations and saccades."""

"""The disc model step by step, for searches that go back to a saved state and try another gaze."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from model.discs.attention import Attention, attention_on, effort_under
from model.discs.kernel import KALMAN, PAPER, RELEASED, Rules, fill_observation_sd, run_steps
from model.discs.noise import Noise, draw_noise
from model.discs.records import fill_start, object_rows, scratch, state_rows
from model.discs.settings import RELEASED_PX_PER_DEG, AttentionSettings, DiscSettings, KernelSettings
from model.errors import ModelError
from model.history import empty_history
from model.interface import Runs
from model.lanes import LANES, empty_lanes
from model.stimulus import FloatArray, IntArray, Stimulus
from model.tracking import MAX_RESULT_BYTES

NO_HISTORY = np.empty((0,) * 6, np.float32)
MAX_OBSERVATIONS = 1_000_000

# The static variant is the textbook filter, certain that velocity is zero.
_VELOCITY_RULES = {"paper": PAPER, "released": RELEASED, "kalman": KALMAN, "static": KALMAN}


@dataclass(frozen=True, eq=False)
class Samples:
    """A stimulus at the moments when the model observes it. Step 0 is the start, known exactly."""

    parameters: DiscSettings
    time_s: FloatArray
    """(steps,)."""
    xy_deg: NDArray[np.float32]
    """(steps, objects, 2). A hidden object stays where it was last seen."""
    hidden: NDArray[np.bool_] | None
    """(steps, objects), or None if nothing ever is."""
    targets: IntArray
    gaze_frames: IntArray
    """(steps,): the frame whose gaze applies at each step."""
    process_variance_deg2: float
    attention: Attention | None = None

    def begin(self, seed: int, runs: int, *target_sets: IntArray) -> list[Runs]:
        """As `Stepper.begin`."""
        steps, objects, _ = self.xy_deg.shape
        noise = draw_noise(seed, runs, steps, objects)
        each = [replace(self, targets=targets) for targets in target_sets]
        return [DiscRuns(one, noise, start(one, noise)) for one in each]


@dataclass(frozen=True, eq=False)
class State:
    """Every run under every gaze, after a step."""

    step: int
    runs: int
    load: int
    values: NDArray[np.float32]
    """(gazes, blocks, rows, LANES)."""

    @property
    def held(self) -> IntArray:
        """(gazes, runs, targets): the object that each filter follows, or -1 if it coasts or is dropped."""
        by_lane = self.values[:, :, object_rows(self.load)]
        index = by_lane.swapaxes(2, 3).reshape(len(by_lane), -1, self.load)[:, : self.runs]
        return np.fmax(index, -1).astype(np.int8, order="C")  # fmax turns NaN into -1


@dataclass(frozen=True, eq=False)
class DiscRuns:
    """A state with all that it needs to go on: the disc model's `Runs`."""

    samples: Samples
    noise: Noise
    state: State

    @property
    def held(self) -> IntArray:
        return self.state.held

    def advance(self, gaze_deg: FloatArray) -> "DiscRuns":
        sd_deg = observation_sd_deg(self.samples, gaze_deg, self.state.step + 1)
        return replace(self, state=advance(self.samples, self.noise, self.state, sd_deg, gaze_deg))

    def first(self, runs: int) -> "DiscRuns":
        blocks = -(-runs // LANES)
        noise = replace(self.noise, runs=runs, normal=self.noise.normal[:blocks])
        state = replace(self.state, runs=runs, values=self.state.values[:, :blocks])
        return DiscRuns(self.samples, noise, state)


def sample(stimulus: Stimulus, model: KernelSettings) -> Samples:
    """Interpolate the stimulus at the model's sampling rate."""
    parameters = model.filters
    targets = stimulus.targets
    rate_hz = parameters.rate_at_load_hz(len(targets))
    time_s = stimulus.sample_times_s(rate_hz)
    if len(time_s) < 2:
        raise ModelError(
            f"The trial lasts {np.ptp(stimulus.time_s):g} s, less than one sample at {rate_hz:g} Hz. "
            "Check that time_s is in seconds, or raise sampling_rate_hz."
        )
    if (observations := len(time_s) * len(stimulus.is_target)) > MAX_OBSERVATIONS:
        raise ModelError(
            f"One run would make {observations:,} observations, and the limit is {MAX_OBSERVATIONS:,}. "
            "Shorten the trial, or lower sampling_rate_hz."
        )
    seen_deg, visible = stimulus.seen_at(time_s)
    xy_deg = seen_deg.astype(np.float32, order="C")
    gaze_frames = stimulus.frames_at(time_s - parameters.gaze_lag_s)
    q = _process_variance_deg2(parameters, xy_deg, visible)
    attention = (
        attention_on(model, xy_deg, visible, rate_hz, q) if isinstance(model, AttentionSettings) else None
    )
    hidden = None if visible.all() else ~visible
    return Samples(parameters, time_s, xy_deg, hidden, targets, gaze_frames, q, attention)


def _process_variance_deg2(parameters: DiscSettings, xy_deg: FloatArray, visible: NDArray[np.bool_]) -> float:
    if parameters.process_variance_deg2 is not None:
        return parameters.process_variance_deg2
    if parameters.variant == "static":
        # Without extrapolation, all motion is process noise.
        shifts_deg = np.diff(xy_deg, axis=0)[visible[1:] & visible[:-1]]
        return float(np.mean(shifts_deg**2)) if shifts_deg.size else 1.0
    return 0.001 if parameters.variant == "kalman" else 0.001 / RELEASED_PX_PER_DEG**2


def observation_sd_deg(samples: Samples, gaze_deg: FloatArray, first_step: int = 1) -> NDArray[np.float32]:
    """The noise under gazes (gazes, steps, 2) that begin at `first_step`, as (gazes, steps, objects)."""
    parameters = samples.parameters
    gaze_deg = np.ascontiguousarray(gaze_deg, np.float32)
    gazes, steps, _ = gaze_deg.shape
    xy_deg = samples.xy_deg[first_step : first_step + steps]
    if gaze_deg.shape[1:] != xy_deg.shape[::2]:
        raise ModelError(f"gaze_deg has shape {gaze_deg.shape}. It must be (gazes, {len(xy_deg)} steps, 2).")
    if gazes * xy_deg[..., 0].size * 4 > MAX_RESULT_BYTES:
        raise ModelError(f"{gazes} gazes are too many for a trial this long. Give fewer at a time.")
    sd_at_gaze_deg = parameters.noise_at_load_deg(len(samples.targets))
    sd_deg = np.empty((gazes, *xy_deg.shape[:2]), np.float32)
    fill_observation_sd(xy_deg, gaze_deg, sd_at_gaze_deg, parameters.noise_slope_per_deg, sd_deg)
    if samples.hidden is not None:
        sd_deg[:, samples.hidden[first_step : first_step + steps]] = np.inf
    return sd_deg


def start(samples: Samples, noise: Noise) -> State:
    """Step 0, under one gaze: each filter has its target's position, and its shift to the next sample."""
    parameters, (first, second) = samples.parameters, samples.xy_deg[:2]
    targets = np.arange(len(first))[samples.targets]  # This checks the indices, which the kernel does not.
    if samples.hidden is not None:
        second = np.where(samples.hidden[1, :, None], first, second)
    moving, elapsed_s = parameters.variant != "static", samples.time_s - samples.time_s[0]
    velocity, variance = moving * (second - first), moving * parameters.start_velocity_variance_deg2
    drop_step = elapsed_s.searchsorted(drop_times_s(parameters, noise, len(targets), elapsed_s[-1]))
    values = empty_lanes(1, len(noise.normal), state_rows(len(targets), len(first)))
    patience = noise.patience.take(np.arange(len(targets)), axis=1)
    fill_start(values[0], first, velocity, variance, targets, drop_step, patience)
    return State(0, noise.runs, len(targets), values)


def history_for(samples: Samples, state: State, gazes: int) -> NDArray[np.float32]:
    """Room for the beliefs of every step, which holds those of `state`, the start."""
    blocks, targets = state.values.shape[1], state.load
    history = empty_history(gazes, len(samples.time_s), targets, blocks)
    x, y = samples.xy_deg[0, samples.targets].T
    history[:, 0] = np.array([x, y, np.zeros(targets), samples.targets]).T[..., None, None]
    return history


def advance(
    samples: Samples,
    noise: Noise,
    state: State,
    sd_deg: FloatArray,
    gaze_deg: FloatArray | None = None,
    history: FloatArray = NO_HISTORY,
) -> State:
    """The state some steps later. `state` itself is left as it is.

    sd_deg is `observation_sd_deg(samples, gaze_deg, state.step + 1)`, (gazes, steps, objects). A state with
    one gaze is the starting point for each of them. The attention model needs that gaze_deg too.
    history is from `history_for`, and receives the beliefs after each of these steps.
    """
    (gazes, steps, objects), load = sd_deg.shape, state.load
    blocks, noise_steps, noise_objects = noise.normal.shape[:3]
    # The kernel does not check its indices.
    if (
        state.step + steps >= min(len(samples.time_s), noise_steps)
        or not objects == samples.xy_deg.shape[1] <= noise_objects
        or (load, *state.values.shape[1:3]) != (len(samples.targets), blocks, state_rows(load, objects))
        or (len(history) and history.shape[:5] != (gazes, len(samples.time_s), load, 4, blocks))
        or (samples.attention is not None and np.asarray(gaze_deg).shape != (gazes, steps, 2))
    ):
        raise ModelError(
            "The samples, noise, state and steps do not fit each other. Take them from one trial."
        )

    values = empty_lanes(gazes, *state.values.shape[1:-1])
    values[:] = state.values
    variant, q = samples.parameters.variant, samples.process_variance_deg2
    rules = Rules(_VELOCITY_RULES[variant], q, 0.0 if variant == "static" else q, samples.hidden is not None)
    sd_deg = np.ascontiguousarray(sd_deg, np.float32)
    attention = samples.attention
    effort = attention and effort_under(attention, np.asarray(gaze_deg), state.step + 1)
    trial = samples.xy_deg, sd_deg, noise.normal, samples.targets
    run_steps(values, state.step + 1, *trial, rules, attention, effort, scratch(load, objects), history)
    return State(state.step + steps, state.runs, load, values)


def drop_times_s(parameters: DiscSettings, noise: Noise, load: int, duration_s: float) -> FloatArray:
    """(runs, targets): how long after motion onset each target is dropped. Infinite for never."""
    time_s = np.full((len(noise.lapse), load), np.inf)
    if parameters.drop_rate_per_s > 0:
        time_s = -np.log1p(-noise.patience[:, :load]) / parameters.drop_rate_per_s
    if parameters.lapse_rate > 0:
        # Given that the draw is below the rate, their ratio is uniform again, and can serve as the moment.
        moment = noise.lapse / parameters.lapse_rate
        time_s = np.minimum(time_s, np.where(moment < 1, moment * duration_s, np.inf))
    if parameters.capacity is not None:
        rank = noise.priority[:, :load].argsort(axis=1)
        time_s[rank + noise.extra_slot >= parameters.capacity] = 0
    return time_s

"""Random paths for one scene: starts, headings and turns, drawn again until the constraints hold."""

import numpy as np

from stimuli.design import Design
from stimuli.design_settings import Condition, Turning
from stimuli.errors import StimulusError
from stimuli.motion import move
from stimuli.scene import FloatArray, Occluder, share_clear_of

# In object widths between centres (Peters et al. 2024, Appendix B): a gap of half a width at the start.
START_SEPARATION = 1.5
END_SEPARATION = 0.5
SPEED_TOLERANCE = 0.02

DECIMALS = 5  # Positions survive a text table unchanged.
MARGIN_DEG = 1e-4  # Rounding, also to single precision, must not cause an overlap or cross a wall.
CANDIDATE_PLACES = 1000
MAX_ATTEMPTS = 500
MAX_TRIED_FRAMES = 1_000_000  # So that a very long scene is refused in seconds too.
MAX_SLOW_FRAMES = 20_000  # Over this many frames, too many bounces are no longer bad luck.


def draw_paths(
    design: Design,
    condition: Condition,
    occluder: Occluder | None,
    rng: np.random.Generator,
    shape: tuple[int, int] | None = None,
) -> FloatArray:
    """Centres in one region, (frames, objects, 2). Raises `StimulusError` if there is no room for them.

    `shape` gives the frames and the objects, where these are not all of the scene's.
    """
    n_frames, n_objects = shape or (design.n_frames, design.n_objects(condition.load))
    size_deg, (width_deg, height_deg) = design.objects.size_deg, design.region_deg
    limit_deg = (np.array(design.region_deg) - size_deg) / 2 - MARGIN_DEG
    # A reversed repeat is cued where its original ends.
    end_separation = START_SEPARATION if "reversed" in design.repeats else END_SEPARATION
    distance_deg = 0.0
    if design.collisions != "none":
        distance_deg = (design.collision_distance_deg or design.objects.contact_distance_deg) + MARGIN_DEG
    start_distance_deg = max(distance_deg, START_SEPARATION * size_deg + MARGIN_DEG)
    step_deg = condition.speed_deg_s / design.frame_rate_hz
    keep_speed = design.collisions != "elastic"

    xy_deg = np.empty((n_frames, n_objects, 2))
    turn_rad = np.zeros((n_frames, n_objects))
    slow_frames = 0
    for _ in range(min(MAX_ATTEMPTS, MAX_TRIED_FRAMES // n_frames + 1)):
        start_deg = _draw_starts(n_objects, limit_deg, size_deg, start_distance_deg, occluder, rng)
        if start_deg is None:
            problem = f"they do not fit {start_distance_deg:.3g}° apart" + " beside the bar" * bool(occluder)
            remedy = "lower load, objects.size_deg, collision_distance_deg or occlusion"
            continue
        xy_deg[0] = start_deg
        steps_deg = step_deg * _unit_vectors(rng.uniform(-np.pi, np.pi, n_objects))
        if turning := {"complex": turns_per_frame, "turns": sudden_turns}.get(condition.motion):
            for i in range(n_objects):
                turn_rad[1:, i] = turning(design.turning, n_frames, design.frame_rate_hz, rng)
        moved = move(xy_deg, steps_deg, _unit_vectors(turn_rad), limit_deg, distance_deg, keep_speed)
        if not moved or (keep_speed and _slowest_step_deg(xy_deg) < (1 - SPEED_TOLERANCE) * step_deg):
            problem = f"they bounce so often that they look over {SPEED_TOLERANCE:.0%} too slow"
            remedy = "lower speed_deg_s, load or collision_distance_deg, or raise frame_rate_hz"
            slow_frames += n_frames
            if slow_frames > MAX_SLOW_FRAMES:
                break
        elif _least_distance_deg(xy_deg[-1]) < end_separation * size_deg + MARGIN_DEG:
            problem, remedy = "some keep ending on top of each other", "lower load or objects.size_deg"
        else:
            return xy_deg.round(DECIMALS) + 0.0  # -0.0 would change the hash
    raise StimulusError(
        f"The design is too dense for {n_objects} objects at {condition.speed_deg_s:g}°/s in a "
        f"{width_deg:g}° × {height_deg:g}° {'arena' if design.regions == 'none' else 'region'}: {problem}.\n"
        f"In the study file, enlarge arena_deg, or {remedy}."
    )


def region_paths(design: Design, condition: Condition, n_frames: int, rng: np.random.Generator) -> FloatArray:
    """Centres, (frames, objects, 2). Each region is a small arena with an equal share of the objects."""
    centres_deg = design.group_centres_deg
    each = design.n_objects(condition.load) // len(centres_deg)
    paths = [
        draw_paths(design, condition, None, rng, (n_frames, each)) + centre_deg for centre_deg in centres_deg
    ]
    return np.concatenate(paths, axis=1).round(DECIMALS) + 0.0


def draw_turns(turning: Turning, n_steps: int, rng: np.random.Generator) -> FloatArray:
    """The turn on each step, in radians: von Mises angles, each kept for a Poisson number of steps."""
    intervals = np.empty(0, np.int64)
    while intervals.sum() < n_steps:
        drawn = rng.poisson(turning.mean_interval_steps, int(n_steps / turning.mean_interval_steps) + 1)
        intervals = np.append(intervals, drawn[drawn > 0])
    return np.repeat(rng.vonmises(0, turning.kappa, len(intervals)), intervals)[:n_steps]


def turns_per_frame(
    turning: Turning, n_frames: int, frame_rate_hz: float, rng: np.random.Generator
) -> FloatArray:
    """The `n_frames` − 1 turns between frames, with each step's turn spread evenly over its time."""
    frame_steps = np.arange(n_frames) * turning.step_rate_hz / frame_rate_hz
    heading_rad = np.append(0, draw_turns(turning, int(frame_steps[-1]) + 1, rng).cumsum())
    return np.diff(np.interp(frame_steps, np.arange(len(heading_rad)), heading_rad))


def sudden_turns(
    turning: Turning, n_frames: int, frame_rate_hz: float, rng: np.random.Generator
) -> FloatArray:
    """Likewise, but none until an interval is over. Every new heading is then as likely as any other."""
    legs = int(n_frames / frame_rate_hz / turning.interval_s[0]) + 1
    frames = np.rint(rng.uniform(*turning.interval_s, legs).cumsum() * frame_rate_hz).astype(int)
    frames, turn_rad = frames[frames < n_frames - 1], np.zeros(n_frames - 1)
    turn_rad[frames] = rng.uniform(-np.pi, np.pi, len(frames))
    return turn_rad


def _unit_vectors(angle_rad: FloatArray) -> FloatArray:
    # The last bit of a sine differs between machines, and bounces would magnify it.
    vectors = np.stack([np.cos(angle_rad), np.sin(angle_rad)], axis=-1).round(6)
    return vectors / _length(vectors)[..., None]


def _draw_starts(
    n_objects: int,
    limit_deg: FloatArray,
    size_deg: float,
    distance_deg: float,
    occluder: Occluder | None,
    rng: np.random.Generator,
) -> FloatArray | None:
    """Place objects one by one, each uniformly in the room that is left. None if there is none."""
    places = (2 * rng.random((CANDIDATE_PLACES, 2)) - 1) * limit_deg
    places = places[share_clear_of(occluder, places, np.full(2, size_deg + 2 * MARGIN_DEG)) == 1]
    starts = []
    for _ in range(n_objects):
        if not len(places):
            return None
        starts.append(places[0])
        places = places[_length(places - places[0]) >= distance_deg]
    # The first to be placed had the most room, and the index decides who is drawn on top.
    return rng.permutation(np.array(starts))


def _length(vectors: FloatArray) -> FloatArray:
    return np.sqrt(np.square(vectors[..., 0]) + np.square(vectors[..., 1]))


def _slowest_step_deg(xy_deg: FloatArray) -> float:
    """A bounce between two frames cuts a corner off the path that is shown."""
    return float(_length(np.diff(xy_deg, axis=0)).mean(axis=0).min())


def _least_distance_deg(xy_deg: FloatArray) -> float:
    first, second = np.triu_indices(len(xy_deg), 1)
    return float(_length(xy_deg[first] - xy_deg[second]).min())

"""Search for the fixations that make a model most accurate on one scene, knowing all of it.

Where the model offers a stepper, a sweep first measures what it is worth to hold each object at each
saccade: the chance that a filter which holds it then ends on a target. It then goes through the fixations in
order and tries other places for each. Those tries need run only until the next fixation ends, since the worth
of what is then held stands for the rest of the trial. Every sweep has new noise, so that the path cannot fit
the luck of one draw.

Any other model can only be run from start to end. Its search tries whole paths, and so tries far fewer.
"""

from dataclasses import dataclass
from itertools import product

import numpy as np

from model.anticipation import anticipating_gaze
from model.errors import ModelError
from model.interface import Model, Runs, Stepper
from model.policies import POLICIES
from model.registry import DEFAULT, MODELS, ModelLike, load_model, track
from model.stimulus import FloatArray, IntArray, Stimulus
from model.tracking import Seed

FIXATION_S = 0.25
MAX_OBSERVATIONS = 50_000  # steps × objects: 400 MB of the disc model's noise, 15 times its largest scene

# Saccades fall between the model's samples, so that rounding cannot give a sample to another fixation.
_SACCADE_DELAY_S = 1 / 32

# How many fixations move together in each sweep. A slow encounter lasts for several, and may gain nothing
# until they all move.
# The early sweeps find large gains, which few runs can show.
_SPANS = (8, 4, 2, 1, 3, 1, 2, 1, 1)
_RUNS = (256, 256, 256, 256, 256, 256, 512, 512, 1024)
_SCREENING_RUNS = 64
_FINALISTS = 2
_ENCOUNTERS = 6
_TRIES_OF_A_KIND = 8
_NEAR_SD_DEG = np.array([0.5, 1.5, 3])

# Without a stepper: into how many parts each round cuts the path, and the changes that a round tries.
_PARTS = (1, 1, 2, 3, 5, 8)
_CHANGES = 16
_LEAST_RUNS = 24


@dataclass(frozen=True, eq=False)
class GazePath:
    """Gaze that jumps at each onset, and holds still until the next."""

    onset_s: FloatArray
    """(fixations,), from 0."""
    xy_deg: FloatArray
    """(fixations, 2)."""

    def fixation_at(self, time_s: FloatArray) -> IntArray:
        """The index of the fixation at each time."""
        return self.onset_s[1:].searchsorted(time_s, side="right")

    def at(self, time_s: FloatArray) -> FloatArray:
        """Gaze (times, 2)."""
        return self.xy_deg[self.fixation_at(time_s)]


def ideal_gaze(stimulus: Stimulus, parameters: ModelLike = DEFAULT, *, seed: Seed = 0) -> GazePath:
    """The best path found, with at most four saccades a second, within the area that the objects cover.

    The search's noise is derived from `seed`, and is not the noise that `track` has with that seed.
    """
    model, rng = load_model(parameters), np.random.default_rng(seed)
    stepper = None if stimulus.mask else model.stepper(stimulus)  # A mask moves with each path that is tried.
    guide = stepper or MODELS["kalman"].stepper(stimulus)
    assert guide is not None
    if (observations := len(guide.time_s) * len(stimulus.is_target)) > MAX_OBSERVATIONS:
        raise ModelError(
            f"The search would follow {observations:,} observations a run, and its limit is "
            f"{MAX_OBSERVATIONS:,}. Use shorter scenes, fewer objects or a model with a lower rate."
        )
    onset_s, first_steps = _timetable(stimulus, guide)
    search = _Search(stimulus, guide, np.append(first_steps, len(guide.time_s)), rng)
    middle = stimulus.frames_at(onset_s + FIXATION_S / 2)
    xy_deg = anticipating_gaze(stimulus)[middle].clip(*search.corners_deg)
    if not stimulus.is_target.all():
        start_deg = xy_deg
        xy_deg = _sweeps(search, xy_deg)
        if stepper is None:
            rules_deg = [policy(stimulus)[middle] for policy in POLICIES.values()]
            starts_deg = np.array([xy_deg, start_deg, *rules_deg]).clip(*search.corners_deg)
            xy_deg = _search_whole_paths(search, stimulus, model, GazePath(onset_s, xy_deg), starts_deg)
    xy_deg = xy_deg.round(3)
    moves = np.append(True, np.diff(xy_deg, axis=0).any(axis=1))
    return GazePath(onset_s[moves], xy_deg[moves])


class _Search:
    """What all sweeps share. Fixation k rules the steps from edges[k] up to edges[k + 1]."""

    def __init__(
        self, stimulus: Stimulus, stepper: Stepper, edges: IntArray, rng: np.random.Generator
    ) -> None:
        self.stepper, self.is_target, self.edges, self.rng = stepper, stimulus.is_target, edges, rng
        self.xy_deg = stimulus.positions_at(stepper.time_s).astype(np.float32)
        self.corners_deg = self.xy_deg.min(axis=(0, 1)), self.xy_deg.max(axis=(0, 1))
        self.pairs = i, j = np.triu_indices(len(self.is_target), 1)
        self.steps = np.diff(edges)
        self.encounters_deg = np.empty((len(self.steps), len(i), 2))
        self.gaps_deg = np.empty((len(self.steps), len(i)))
        """(fixations, pairs): how close each two objects come, and where."""
        for k, objects_deg in enumerate(np.split(self.xy_deg, edges[:-1])[1:]):
            gap_deg = np.linalg.norm(objects_deg[:, i] - objects_deg[:, j], axis=-1)
            closest = gap_deg.argmin(axis=0)
            self.gaps_deg[k] = gap_deg.min(axis=0)
            self.encounters_deg[k] = (objects_deg[closest, i] + objects_deg[closest, j]) / 2

    def by_step(self, paths_deg: FloatArray, first: int) -> FloatArray:
        """The gaze at each step of paths (paths, fixations, 2) that begin with fixation `first`."""
        return paths_deg.repeat(self.steps[first : first + paths_deg.shape[1]], axis=1)


def _timetable(stimulus: Stimulus, stepper: Stepper) -> tuple[FloatArray, IntArray]:
    """The onset and first step of each fixation that the model takes a sample in."""
    first, last = (int(max(time_s, 0) / FIXATION_S) for time_s in stimulus.time_s[[0, -1]])
    onset_s = np.append(0, np.arange(first + 1, last + 1) * FIXATION_S + _SACCADE_DELAY_S)
    fixation_of_step = onset_s[1:].searchsorted(stimulus.time_s[stepper.gaze_frames[1:]], side="right")
    used, first_steps = np.unique(fixation_of_step, return_index=True)
    return np.append(0, onset_s[used[1:]]), first_steps + 1


def _sweeps(search: _Search, xy_deg: FloatArray) -> FloatArray:
    """The path (fixations, 2) after all sweeps. Each one's runs tell the next what objects are worth."""
    target_sets = np.flatnonzero(search.is_target), np.flatnonzero(~search.is_target)
    held: list[IntArray] = []
    for number, (span, n_runs) in enumerate(zip(_SPANS, _RUNS, strict=True)):
        runs, others = search.stepper.begin(int(search.rng.integers(2**63)), n_runs, *target_sets)
        held = held or [each.held[0] for each in (runs, *_follow(search, runs, xy_deg, 0))]
        if number % 2 == 0:  # These only stand in, and need not be exact.
            others = others.first(_SCREENING_RUNS)
            others_held = [each.held[0] for each in (others, *_follow(search, others, xy_deg, 0))]
        xy_deg, held = _sweep(search, runs, xy_deg, span, *_worth(search, held, others_held))
    return xy_deg


def _sweep(
    search: _Search, runs: Runs, xy_deg: FloatArray, span: int, worth: FloatArray, held_share: FloatArray
) -> tuple[FloatArray, list[IntArray]]:
    """Let each `span` fixations move to one place. Also returns what the filters then hold at each edge."""
    xy_deg, held, stride = xy_deg.copy(), [runs.held[0]], (span + 1) // 2
    for k in range(0, len(xy_deg), stride):
        # A misjudged velocity does its harm a few samples later, so the next fixation is run too.
        end = min(k + span + 1, len(xy_deg))
        options_deg = _options_deg(search, xy_deg, k, min(k + span, end), worth[end], held_share[k])
        paths_deg = np.repeat(xy_deg[None, k:end], 1 + len(options_deg), axis=0)
        paths_deg[1:, :span] = options_deg[:, None]
        xy_deg[k:end] = paths_deg[_best(runs, search.by_step(paths_deg, k), worth[end])]
        moved = _follow(search, runs, xy_deg[k : k + stride], k)
        runs = moved[-1]
        held += [each.held[0] for each in moved]
    return xy_deg, held


def _follow(search: _Search, runs: Runs, xy_deg: FloatArray, first: int) -> list[Runs]:
    """The runs after each of these fixations, which begin with number `first`."""
    places = enumerate(xy_deg[:, None, None], first)
    return [runs := runs.advance(search.by_step(place_deg, k)) for k, place_deg in places]


def _worth(
    search: _Search, held: list[IntArray], others_held: list[IntArray]
) -> tuple[FloatArray, FloatArray]:
    """At each edge, the chance that the holder of each object ends on a target, and that it has a holder.

    Both are (edges, objects + 1). The last column stands for a filter that holds nothing.
    """
    is_target = np.append(search.is_target, False)
    holders, successes = _shares(np.array(held), is_target)
    # Another gaze may lead to an object that this one never does. Filters that start on the nontargets
    # say what it is worth, where the real ones have nothing to say.
    other_holders, other_successes = _shares(np.array(others_held), is_target)
    successes = successes + 0.1 * other_successes + 1e-4 * is_target
    return successes / (holders + 0.1 * other_holders + 1e-4), holders


def _shares(held: IntArray, is_target: np.ndarray) -> tuple[FloatArray, FloatArray]:
    """From (edges, runs, filters): the share of runs that hold each object, and that go on to a target."""
    edges, runs, _ = held.shape
    cells = np.arange(edges * len(is_target)).reshape(edges, -1)[np.arange(edges)[:, None, None], held]
    counts = np.bincount((2 * cells + is_target[held[-1]]).ravel(), minlength=2 * edges * len(is_target))
    failures, successes = counts.reshape(edges, -1, 2).transpose(2, 0, 1) / runs
    return failures + successes, successes


def _options_deg(
    search: _Search, xy_deg: FloatArray, k: int, stop: int, worth: FloatArray, held_share: FloatArray
) -> FloatArray:
    """Places for the fixations from k up to `stop`: on or towards weighty encounters, near, and far."""
    rng, (i, j), (low, high) = search.rng, search.pairs, search.corners_deg
    gap_deg = search.gaps_deg[k:stop]
    # A swap matters if one of the two is more likely to be held, and one is worth more.
    stakes = (abs(worth[i] - worth[j]) + 0.03) * (abs(held_share[i] - held_share[j]) + 0.03)
    weight = stakes / (gap_deg.min(axis=0) + 0.3) ** 3
    top = np.argsort(-weight)[:_ENCOUNTERS]
    encounters_deg = search.encounters_deg[k + gap_deg[:, top].argmin(axis=0), top]

    now, n, odds = xy_deg[k], _TRIES_OF_A_KIND, weight[top].cumsum()
    towards = now + rng.random((n, 1)) * (encounters_deg[odds.searchsorted(odds[-1] * rng.random(n))] - now)
    near = now + rng.normal(size=(n, 2)) * _NEAR_SD_DEG[rng.integers(len(_NEAR_SD_DEG), size=(n, 1))]
    # Far tries favour the edges, from where an encounter is seen worst. That helps where a swap is wanted.
    far = low + (high - low) * rng.uniform(-0.15, 1.15, (n, 2))
    return np.vstack([xy_deg[max(k - 1, 0)], encounters_deg[:3], towards, near, far]).clip(low, high)


def _best(runs: Runs, gazes_deg: FloatArray, worth: FloatArray) -> int:
    """Which path to take, after a quick look at all and a closer one at the best."""
    rough = _scores(runs.first(_SCREENING_RUNS).advance(gazes_deg[1:]), worth).sum(axis=1)
    finalists = np.append(0, 1 + np.argsort(-rough, kind="stable")[:_FINALISTS])
    return int(finalists[_sure_gains(_scores(runs.advance(gazes_deg[finalists]), worth)).argmax()])


def _scores(runs: Runs, worth: FloatArray) -> FloatArray:
    """(gazes, runs): the worth of all that is held."""
    held = runs.held
    return worth.take(held) @ np.ones(held.shape[2])  # NumPy's sum is slow along so short an axis.


def _sure_gains(scores: FloatArray | IntArray) -> FloatArray:
    """From (paths, runs): each path's gain over the present one, number 0, less a standard error."""
    gains, runs = (scores - scores[0]).astype(float), scores.shape[1]
    mean = gains.sum(axis=1) / runs
    return mean - np.sqrt((np.vecdot(gains, gains) / runs - mean**2).clip(0) / runs)


def _search_whole_paths(
    search: _Search, stimulus: Stimulus, model: Model, timetable: GazePath, starts_deg: FloatArray
) -> FloatArray:
    """Take the best start. Then, in ever shorter parts, shift it or take another start's fixations."""
    rng, (low, high), fixation = search.rng, search.corners_deg, timetable.fixation_at(stimulus.time_s)

    def gains(paths_deg: FloatArray, times: int = 1) -> FloatArray:
        runs, seed = times * max(model.default_runs, _LEAST_RUNS), int(rng.integers(2**63))
        return _sure_gains(
            track(stimulus, paths_deg[:, fixation], model, runs=runs, seed=seed, threads=1).n_correct
        )

    places_deg = low + (high - low) * np.array(list(product([0.2, 0.5, 0.8], repeat=2)))
    sources_deg = np.vstack([starts_deg, places_deg[:, None].repeat(starts_deg.shape[1], axis=1)])
    xy_deg = sources_deg[gains(sources_deg).argmax()]
    for parts in _PARTS:
        part_of = np.arange(len(xy_deg)) * parts // len(xy_deg)
        changed = part_of == np.arange(_CHANGES)[:, None] % parts
        shifted_deg = xy_deg + rng.normal(size=(_CHANGES, 1, 2)) * rng.choice([1, 3], (_CHANGES, 1, 1))
        others_deg = np.where(
            rng.random((_CHANGES, 1, 1)) < 0.5, shifted_deg, rng.choice(sources_deg, _CHANGES)
        )
        tries_deg = np.where(changed[..., None], others_deg.clip(low, high), xy_deg)
        gain = gains(np.vstack([xy_deg[None], tries_deg]))[1:]
        joined_deg = xy_deg.copy()
        for k in np.argsort(gain)[np.sort(gain) > 0]:  # In each part the best comes last, and stays.
            joined_deg[changed[k]] = tries_deg[k, changed[k]]
        if gain.max() > 0:  # The best of many may be lucky, so it must win again on new noise.
            finalists_deg = np.array([xy_deg, joined_deg, tries_deg[gain.argmax()]])
            xy_deg = finalists_deg[gains(finalists_deg, 2).argmax()]
    return xy_deg

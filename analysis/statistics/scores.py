"""The linear model behind each test of the design.

Each person's cell means become scores, a set for each term of the factors within people. A linear model of
those scores over people tests the term, and its interactions with the factors between people. With every cell
filled this is the usual mixed ANOVA: type III sums of squares, and Greenhouse and Geisser's correction.
"""

import functools
import itertools
import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy.linalg import helmert
from scipy.special import fdtrc

from analysis.statistics.design import levels_in
from analysis.statistics.frames import shares_scenes, varies_within
from analysis.statistics.link import MIN_PARTICIPANTS
from calibration.arrays import FloatArray

Term = tuple[str, ...]
Levels = dict[str, list]
Weights = Mapping[str, Mapping[Any, float]]
"""For each of some factors, its levels' weights. A cell's weight is their product."""
MAX_ORDER = 3
"""The most factors in an interaction."""


@dataclass(frozen=True, eq=False)
class Effect:
    """One main effect, interaction or contrast."""

    term: Term
    coefficients: FloatArray
    """(between, within), in orthonormal codes. A contrast has one: its size."""
    unscaled: FloatArray
    """(between, between): the coefficients' covariance over `error`."""
    error: FloatArray
    """(within, within): the covariance of people's scores."""
    participants: int
    freedom: float
    noise_share: float
    """The share of the error that comes from having only so many trials."""
    scene_variance: float
    """What drawing other scenes would add to a coefficient's variance. NaN if that cannot be told."""
    scene_freedom: float

    @property
    def df(self) -> tuple[float, float]:
        """Both degrees of freedom, corrected for unequal variances of the differences."""
        rank = np.trace(self.error) ** 2 / (self.error**2).sum() if self.testable else len(self.error)
        return rank * len(self.unscaled), rank * self.freedom

    @property
    def testable(self) -> bool:
        """Whether people differ at all."""
        return bool(np.trace(self.error) > 1e-18)

    @property
    def f(self) -> float:
        """The F ratio over participants."""
        squares = np.trace(self.coefficients.T @ np.linalg.solve(self.unscaled, self.coefficients))
        return float(squares / len(self.unscaled) / np.trace(self.error)) if self.testable else np.nan

    @property
    def p(self) -> float:
        """For other people on these scenes."""
        return float(fdtrc(*self.df, self.f))

    @property
    def scene_ratio(self) -> float:
        """The variance from sampling scenes, over that from sampling people."""
        of_people = np.diag(self.error).mean() * self.unscaled[0, 0]
        return float(self.scene_variance / of_people) if self.testable else np.nan

    @property
    def p_new_scenes(self) -> float:
        """For other people on other scenes: a quasi-F, with Satterthwaite's degrees of freedom."""
        (first, second), ratio = self.df, self.scene_ratio
        # The scenes' variance was measured with trial noise in it, which makes it less certain.
        measured = ratio + np.minimum(ratio, self.noise_share)
        freedom = (1 + ratio) ** 2 / (1 / second + measured**2 / self.scene_freedom)
        return float(np.maximum(self.p, fdtrc(first, freedom, self.f / (1 + ratio))))


class Sample:
    """Some trials, with those of the factors that vary in them."""

    def __init__(self, trials: pd.DataFrame, value: str, between: list[str], within: list[str]) -> None:
        self.levels = {name: levels_in(trials[name]) for name in (*between, *within)}
        self.between, self.within = (
            [name for name in names if len(self.levels[name]) > 1] for names in (between, within)
        )
        self.people = trials[self.between].iloc[np.unique(trials["participant"], return_index=True)[1]]
        self.cells = _Cells(trials, value, self.within, self.levels)
        self.scenes_differ = _scenes_differ(trials, self.between)
        self._fits: dict[Term, Fit | None] = {}

    def fit(self, inner: Term) -> "Fit | None":
        """For a term of the factors within people. None if the cells that occur do not determine it."""
        if inner not in self._fits:
            weights = self.cells.weights(inner) if set(inner) <= set(self.within) else None
            self._fits[inner] = None if weights is None else Fit(self, inner, weights)
        return self._fits[inner]


class Fit:
    """People's scores on one term within them, as the factors between people predict those."""

    def __init__(self, sample: Sample, inner: Term, weights: FloatArray) -> None:
        self._sample, self._inner, self._weights = sample, inner, weights
        scores, self._noise = sample.cells.scores(inner, weights)
        self._kept = ~np.isnan(scores[:, 0])
        self._scores, self.participants = scores[self._kept], int(self._kept.sum())
        columns = _between_columns(sample.people[self._kept], sample.between, sample.levels)
        self._design = np.hstack(list(columns.values()))
        enough = self.participants >= max(MIN_PARTICIPANTS, self._design.shape[1] + 2)
        self._rows, self._inverse = _slices(columns) if enough else {}, np.linalg.pinv(self._design)

    def effect(self, outer: Term) -> Effect | None:
        """The term's interaction with these factors between people. None for too few people."""
        if outer not in self._rows:
            return None
        return self._along(outer, self._inverse[self._rows[outer]].astype(float), np.eye(len(self._weights)))

    def contrast(self, weights: Weights) -> Effect | None:
        """Weights within people sum to 0. Over a factor that has none, the levels count evenly."""
        sample = self._sample
        outer, levels = tuple(name for name in sample.between if name in weights), sample.levels
        if not set(terms_of(outer)) <= self._rows.keys() or any(
            not set(own) <= set(levels[name]) for name, own in weights.items()
        ):
            return None

        def in_codes(term: Term) -> FloatArray:
            product: np.ndarray = np.ones(1)
            for name in term:
                own = [weights[name].get(level, 0.0) for level in levels[name]]
                product = np.outer(product, own @ codes(len(own))).ravel()
            return product

        of_people = sum(
            np.prod([sum(weights[name].values()) for name in outer if name not in term])
            * (in_codes(term) @ self._inverse[self._rows[term]])
            for term in terms_of(outer)
        )
        return self._along(outer, np.atleast_2d(of_people), in_codes(self._inner)[:, None])

    def _along(self, outer: Term, of_people: FloatArray, of_codes: FloatArray) -> Effect:
        """`of_people` is (between, people), and `of_codes` is (codes, within)."""
        cells, scores, weights = self._sample.cells, self._scores @ of_codes, of_codes.T @ self._weights
        freedom = float(self.participants - self._design.shape[1])
        residuals = scores - self._design @ self._inverse @ scores
        error = residuals.T @ residuals / freedom
        noise = self._noise * (of_codes**2).sum() / len(of_codes)
        if outer and self._sample.scenes_differ:
            of_scenes = cells.scene_variance_between(weights, of_people, self._kept)
        elif abs(of_people[0].sum()) < 1e-9:  # Groups that are compared share their scenes' luck.
            of_scenes = 0.0, np.inf
        else:
            of_scenes = cells.scene_variance(weights)
        share = float(np.fmin(noise / max(np.trace(error), 1e-300), 1))
        sizes = of_people @ scores, of_people @ of_people.T, error, self.participants, freedom, share
        return Effect(outer + self._inner, *sizes, *of_scenes)


@functools.cache
def codes(levels: int) -> FloatArray:
    """(levels, levels − 1): orthonormal codes that sum to 0. They are shared, so do not change them."""
    return helmert(levels).T


class _Items(NamedTuple):
    """Each scene in each cell: how far its trials lie from their people's means, and that mean's variance."""

    scene: np.ndarray
    cell: np.ndarray
    mean: FloatArray
    noise: FloatArray


class _Cells:
    """People's means in each combination of the factors within people."""

    def __init__(self, trials: pd.DataFrame, value: str, within: list[str], levels: Levels) -> None:
        cell = trials.groupby(within).ngroup().to_numpy() if within else np.zeros(len(trials), int)
        person, scene = (pd.factorize(trials[name], sort=True)[0] for name in ("participant", "scene"))
        self._design = trials[within].iloc[np.unique(cell, return_index=True)[1]]
        self._within, self._levels, self._coded = within, levels, dict[Term, FloatArray]()
        self._level_of = {name: pd.Index(levels[name]).get_indexer(self._design[name]) for name in within}
        self._direct: dict[Term, bool] = {}
        self._rests: dict[tuple, FloatArray] = {}
        self._places, self._scenes, cells = (person, cell), scene, len(self._design)
        shape, values = (person.max(initial=-1) + 1, cells), trials[value].to_numpy(float)
        counts, sums = (np.bincount(person * cells + cell, each, shape[0] * cells) for each in (None, values))
        self._counts = np.where(counts, counts, np.nan).reshape(shape)
        self._means = sums.reshape(shape) / self._counts
        # With many factors drawn at random, hardly two people have the same cell, and gaps are mere luck.
        self._shared = cells > 0 and np.median((self._counts > 0).sum(axis=0)) >= MIN_PARTICIPANTS
        self.has_gaps = self._shared and cells < math.prod(len(levels[name]) for name in within)
        rest, self._items = values - self._means[person, cell], None
        if shares_scenes(trials):
            items, item, size = np.unique(scene * cells + cell, return_inverse=True, return_counts=True)
            mean = np.bincount(item, rest) / size
            rest = rest - mean[item]
            noise = np.bincount(item, rest**2) / (size * (size - 1)).clip(1)
            self._items = _Items(items // cells, items % cells, mean, noise)
        spare = len(trials) - np.count_nonzero(counts)
        self._trial_variance = (rest**2).sum() / spare if spare else np.nan

    def weights(self, term: Term, has: np.ndarray | slice = slice(None)) -> FloatArray | None:
        """(codes, cells): what turns cell means into the term's scores, if these cells determine them."""
        if not term:
            cells = len(self._design.index[has])
            return np.full((1, cells), 1 / cells)
        sizes = [len(self._levels[name]) for name in term]
        places = np.ravel_multi_index([self._level_of[name][has] for name in term], sizes)
        if len(np.unique(places)) < np.prod(sizes):
            return None
        if self._compares_like_with_like(term):
            return self._like_with_like(term, has)
        model = self._model(term)
        design, rows = np.hstack(list(model.values()))[has], _slices(model)[term]
        inverse = np.linalg.pinv(design, rcond=1e-10)[rows].astype(float)
        return inverse if np.allclose(inverse @ design, np.eye(design.shape[1])[rows], atol=1e-6) else None

    def _compares_like_with_like(self, term: Term) -> bool:
        """Where some cells never occur, a model of main effects takes others' interactions for this term."""
        if term not in self._direct:
            self._direct[term] = bool(term and self.has_gaps) and self._like_with_like(term) is not None
        return self._direct[term]

    def _like_with_like(self, term: Term, has: np.ndarray | slice = slice(None)) -> FloatArray | None:
        """`weights` that compare only cells which are alike in every other factor, if there are enough."""
        model = self._model(term)
        own, lower = (
            model[term][has],
            np.hstack([model[each][has] for each in terms_of(term) if each != term]),
        )
        others = np.zeros(len(own), int)
        for name in (name for name in self._within if name not in term):
            others = others * len(self._levels[name]) + self._level_of[name][has]
        rest, (kinds, sizes) = np.zeros_like(own), np.unique(others, return_counts=True)
        for kind in kinds[sizes >= 2 ** len(term)]:
            alike = others == kind
            if (key := (term, lower[alike].tobytes(), own[alike].tobytes())) not in self._rests:
                fitted = lower[alike] @ np.linalg.lstsq(lower[alike], own[alike], 1e-10)[0]
                self._rests[key] = own[alike] - fitted
            rest[alike] = self._rests[key]
        enough = np.linalg.matrix_rank(rest, 1e-8) == own.shape[1]
        return np.linalg.pinv(rest).astype(float) if enough else None

    def scores(self, term: Term, weights: FloatArray) -> tuple[FloatArray, float]:
        """(people, codes), NaN for those who lack them, and the variance that trial noise gives them."""
        usual = np.nanmean(self._means, axis=0)
        scores, noise = np.full((len(self._means), len(weights)), np.nan), []
        observed = scores.copy()
        patterns, pattern = np.unique(~np.isnan(self._means), axis=0, return_inverse=True)
        for index, has in enumerate(patterns):
            if (own := weights if has.all() else self.weights(term, has)) is not None:
                who = pattern == index
                # As departures from everyone's means, so that a missing cell's own level biases nothing.
                scores[who] = weights @ usual + (self._means[who] - usual)[:, has] @ own.T
                observed[who] = self._means[who][:, has] @ own.T
                noise += list((1 / self._counts[who][:, has]) @ (own**2).sum(axis=0))
        if noise and self._compares_like_with_like(term):
            # A cell that few people had is noisy in `usual`, and their departures do not show that.
            scores += np.nanmean(observed - scores, axis=0)
        return scores if self._shared else observed, float(np.mean(noise or [np.nan]) * self._trial_variance)

    def scene_variance(self, weights: FloatArray) -> tuple[float, float]:
        """The variance of a score's mean that comes from sampling scenes, and its degrees of freedom.

        Where people have scenes of their own, the variance over people holds it already.
        """
        if (items := self._items) is None:
            return 0.0, np.inf
        scenes = np.bincount(items.cell)[items.cell]
        if (alone := scenes < 2).all():
            return np.nan, np.nan
        weight = weights[:, items.cell] / np.sqrt(scenes * (scenes - 1)).clip(1)
        of_scenes = np.array([np.bincount(items.scene, own * items.mean) for own in weight])
        variance = (of_scenes**2).sum() - (weight**2 * items.noise).sum()
        # A cell with a single scene cannot show how scenes differ, so it is taken to be like the others.
        spread = (items.mean**2 * scenes / (scenes - 1).clip(1) - items.noise)[~alone].mean()
        variance += ((spread + items.noise[alone]) * weight[:, alone] ** 2).sum()
        return max(variance, 0) / len(weights), len(of_scenes.T) * (1 - len(self._design) / len(scenes))

    def scene_variance_between(
        self, weights: FloatArray, of_people: np.ndarray, kept: np.ndarray
    ) -> tuple[float, float]:
        """The same for a difference between groups, which weighs the `kept` people's scores by `of_people`.

        Each scene's own difficulty enters by the sum of its trials' weights, so a shared one cancels.
        """
        if (items := self._items) is None:
            return 0.0, np.inf
        if (each := np.nanmedian(self._counts)) < 2:
            return np.nan, np.nan
        spread = max((items.mean**2 - items.noise).mean(), 0) * each / (each - 1)
        everyone, (person, cell) = np.zeros((len(kept), len(of_people))), self._places
        everyone[kept] = of_people.T * np.linalg.norm(of_people[0]) / np.linalg.norm(of_people, axis=1)
        weight = everyone[person, :, None] * (weights.T[cell] / self._counts[person, cell, None])[:, None]
        of_scenes = np.array([np.bincount(self._scenes, own) for own in weight.reshape(len(cell), -1).T])
        return float(spread * (of_scenes**2).sum(axis=1).mean()), len(of_scenes.T) * (1 - 1 / each)

    def _model(self, term: Term) -> dict[Term, FloatArray]:
        terms = dict.fromkeys([*terms_of(term), *((name,) for name in self._within)])
        for each in terms.keys() - self._coded.keys():
            self._coded[each] = coded(self._design, each, self._levels)
        return {each: self._coded[each] for each in terms}


def _scenes_differ(trials: pd.DataFrame, between: list[str]) -> bool:
    """Whether groups had scenes of their own, as they do where their speeds or loads differ."""
    if not between:
        return False
    return bool((~varies_within(trials.groupby(between).ngroup(), trials["scene"])).mean() > 0.25)


def _between_columns(people: pd.DataFrame, between: list[str], levels: Levels) -> dict[Term, FloatArray]:
    columns: dict[Term, FloatArray] = {(): np.ones((len(people), 1))}
    for term in list(terms_of(between))[1:]:
        room = len(people) - 2 - sum(block.shape[1] for block in columns.values())
        block = coded(people, term, levels)
        if block.shape[1] <= room and _full_rank([*columns.values(), block]):
            columns[term] = block
    return columns


def terms_of(factors: Sequence[str], most: int = MAX_ORDER) -> Iterator[Term]:
    """The empty term, which is the mean, then main effects, then interactions."""
    for order in range(most + 1):
        yield from itertools.combinations(factors, order)


def coded(frame: pd.DataFrame, term: Term, levels: Levels) -> FloatArray:
    """(rows, codes): the term's columns in a linear model."""
    columns = np.ones((len(frame), 1))
    for name in term:
        own = codes(len(levels[name]))[pd.Index(levels[name]).get_indexer(frame[name])]
        columns = (columns[:, :, None] * own[:, None]).reshape(len(frame), columns.shape[1] * own.shape[1])
    return columns


def _slices(columns: dict[Term, FloatArray]) -> dict[Term, slice]:
    ends = itertools.accumulate((block.shape[1] for block in columns.values()), initial=0)
    return {term: slice(*pair) for term, pair in zip(columns, itertools.pairwise(ends), strict=True)}


def joint_rank(blocks: list[FloatArray]) -> int:
    """The rank of these columns side by side."""
    return int(np.linalg.matrix_rank(np.hstack(blocks)))


def _full_rank(blocks: list[FloatArray]) -> bool:
    return joint_rank(blocks) == sum(block.shape[1] for block in blocks)

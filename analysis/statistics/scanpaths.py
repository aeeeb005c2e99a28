"""How alike two scanpaths are: in repeats of a scene, between people, and by chance (Lukavský 2013)."""

from dataclasses import replace

import numpy as np
import pandas as pd

from analysis.cohorts.cohort import Cohort, original_scenes
from analysis.errors import NotComputable
from analysis.statistics.estimates import t_test
from analysis.statistics.link import MIN_PARTICIPANTS
from calibration.arrays import FloatArray
from stimuli.repeats import ORIGINAL, in_original_frame

BLUR_DEG = 1.2
STEP_S = 0.1
PARTNERS = 6
"""Each trial is compared with so many other people's, so that the work grows only as the cohort does."""
WITHIN, BETWEEN, CHANCE = "within a person", "between people", "chance"
ANY = "any"
_PAIRS_AT_ONCE = 4096


def overlap(first_deg: FloatArray, second_deg: FloatArray) -> FloatArray:
    """How far two paths (..., moments, 2) overlap, with gaze as a Gaussian blob: 1 if they are the same.

    It is the mean of exp(−distance² / 4σ²) over the moments that both have.

    >>> overlap(np.zeros((2, 2)), np.array([[2 * BLUR_DEG, 0], [np.nan, np.nan]])).round(3).item()
    0.368
    """
    x_deg, y_deg = np.moveaxis(first_deg - second_deg, -1, 0)
    each = np.exp(-(x_deg**2 + y_deg**2) / (4 * BLUR_DEG**2))
    moments = np.isfinite(each).sum(axis=-1)
    return np.nansum(each, axis=-1) / np.where(moments, moments, np.nan)


def has_repeats(cohort: Cohort) -> bool:
    """Whether the design shows people a scene again, as it was or transformed."""
    return bool(_showings(cohort).duplicated(["participant", "origin", "alike"]).mean() > 0.05)


def scanpath_pairs(cohort: Cohort) -> pd.DataFrame:
    """Pairs of trials with their `similarity`, and as `chance` that with the second on another scene."""
    shown = _showings(cohort)[[gaze is not None for gaze in cohort.gaze]]
    person = ["participant", "origin", "alike"]
    shown = shown.iloc[np.argsort(shown["repeat"].to_numpy() != ORIGINAL, kind="stable")]
    again = shown.duplicated(person)
    firsts = shown[~again].sort_values(["origin", "participant"])
    firsts = firsts.assign(elsewhere=_next_row(firsts, ["participant", "alike", "load"], 1))
    repeats = shown[again].join(firsts.set_index(person)["row"].rename("other"), on=person)
    pairs = [repeats.assign(comparison=WITHIN, repeat=repeats["repeat"].replace(ORIGINAL, "same"))]
    people = firsts.groupby(["origin", "alike"])["row"].transform("size")
    for step in range(1, PARTNERS + 1):
        others = firsts.assign(other=_next_row(firsts, ["origin", "alike"], step))[2 * step <= people]
        pairs.append(others.assign(comparison=BETWEEN, repeat=ANY))
    table = pd.concat(pairs, ignore_index=True)
    table["elsewhere"] = table["other"].map(firsts["elsewhere"])
    table = table[table["elsewhere"] != table["other"]]
    if table.empty:
        raise NotComputable("It takes usable gaze on two showings of a scene, and on another scene as well.")
    paths_deg = _paths_deg(cohort)

    def compared(column: str) -> FloatArray:
        parts = np.array_split(table[["row", column]].to_numpy(int), len(table) // _PAIRS_AT_ONCE + 1)
        return np.concatenate([overlap(paths_deg[part[:, 0]], paths_deg[part[:, 1]]) for part in parts])

    return (
        table[["comparison", "repeat", "participant"]]
        .assign(
            partner=table["other"].map(shown["participant"]),
            similarity=compared("other"),
            chance=compared("elsewhere"),
        )
        .dropna()
    )


def scanpath_similarity(pairs: pd.DataFrame) -> pd.DataFrame:
    """Mean `similarity` for each `comparison` and kind of `repeat`, and how far it is `above_chance`."""
    within, between = (pairs[pairs["comparison"] == name] for name in (WITHIN, BETWEEN))
    kinds = [(WITHIN, kind, own) for kind, own in within.groupby("repeat", sort=False)]
    rows = []
    for comparison, kind, own in [(WITHIN, ANY, within), *kinds * (len(kinds) > 1), (BETWEEN, ANY, between)]:
        if len(own):
            own = own.assign(above_chance=own["similarity"] - own["chance"])
            row = {"comparison": comparison, "repeat": kind, "pairs": len(own)} | _mean(own, "similarity")
            rows.append(row | {"chance": _mean(own, "chance")["chance"]} | _mean(own, "above_chance"))
    if len(basis := between if len(between) else within):
        level = _mean(basis.assign(similarity=basis["chance"]), "similarity") | {"p": np.nan}
        rows.append({"comparison": CHANCE, "repeat": ANY, "pairs": len(basis)} | level)
    if not rows:
        raise NotComputable("No two showings of a scene have gaze at the same moments.")
    table = pd.DataFrame(rows)
    return table[[*table.columns.drop("p"), "p"]]


def _mean(pairs: pd.DataFrame, value: str) -> dict[str, float]:
    """The mean of people's means, with its t interval and test."""
    people = pd.concat([pairs.set_index(who)[value] for who in ("participant", "partner")]).groupby(level=0)
    means, n = people.mean(), people.ngroups
    low = high = p = np.nan
    if n >= MIN_PARTICIPANTS:
        # Someone's pairs are their partners' too. This is the jackknife's error for a mean over pairs.
        shared = 2 * (n - 1) / (n - 2) if (pairs["participant"] != pairs["partner"]).any() else 1
        low, high, p = t_test(means.mean(), shared * means.sem(), n - 1)
    return {"participants": n, value: means.mean(), f"{value}_low": low, f"{value}_high": high, "p": p}


def _showings(cohort: Cohort) -> pd.DataFrame:
    """Each trial's original scene and kind of repeat. Trials are `alike` if the eyes had the same rules."""
    trials = cohort.trials
    known = trials.reindex(columns=["repeat_of", "repeat"]).astype(object)
    return trials[["participant", "load"]].assign(
        row=np.arange(len(trials)),
        origin=original_scenes(trials).astype(str),
        repeat=known["repeat"].where(known["repeat_of"].notna(), ORIGINAL).astype(str),
        alike=cohort.viewing_rules,
    )


def _next_row(showings: pd.DataFrame, keys: list[str], step: int) -> np.ndarray:
    """The `row` so many places on among those with the same keys, going round at the end."""
    rows = showings["row"].to_numpy()
    later = rows.copy()
    for places in showings.groupby(keys).indices.values():
        later[places] = np.roll(rows[places], -step)
    return later


def _paths_deg(cohort: Cohort) -> np.ndarray:
    """(trials, moments, 2): gaze as it would be in the original scene. NaN where it was lost or had ended."""
    by_scene = cohort.rows_by_scene()
    moments_s = np.arange(STEP_S / 2, max(np.ptp(cohort.scenes[name].time_s) for name in by_scene), STEP_S)
    paths_deg = np.full((len(cohort.gaze), len(moments_s), 2), np.nan, np.float32)
    for name, rows in by_scene.items():
        scene = cohort.scenes[name]
        if "repeat" in cohort.trials:  # Plain tables may give it only with the trials.
            scene = replace(scene, factors={"repeat": cohort.trials["repeat"].iloc[rows[0]]})
        for row in rows:
            if (gaze := cohort.gaze[row]) is not None:
                seen_deg = np.where(gaze.imputed[:, None], np.nan, gaze.xy_deg)
                time_s, xy_deg = in_original_frame(scene, scene.time_s, seen_deg)
                frames = (time_s - time_s[0]).searchsorted(moments_s - 1e-6)
                frames = frames[frames < len(time_s)]
                paths_deg[row, : len(frames)] = xy_deg[frames]
    return paths_deg

"""Comparisons of a design's levels: those that a study plans, and the usual ones."""

import itertools
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from analysis.errors import NotComputable
from analysis.statistics.anova import Anova
from analysis.statistics.design import GROUP, OWN_FACTOR, VISIT, factor_title, level_text
from analysis.statistics.effects import OUTCOMES, effect_name
from analysis.statistics.estimates import holm, mean_interval, share_interval, t_test
from analysis.statistics.scores import Effect, Term, Weights
from experiment.study.questions import Planned, weights_by_factor

_MOST_PAIRS = 6
"""With more, an interaction or a factor that people had only in part compares each level with the first."""


@dataclass(frozen=True, eq=False)
class Contrast:
    """A weighted sum of cell means."""

    effect: str
    name: str
    weights: Weights
    """None of them is 0. The last factor is the one whose effect is compared over the others."""
    planned: bool = False

    @property
    def term(self) -> Term:
        """Its factors."""
        return tuple(self.weights)


def questions(result: Anova, planned: Planned) -> tuple[list[Contrast], dict[str, str]]:
    """The study's contrasts, and for those that the data cannot have, the reason by name.

    Unless it plans another of groups and visits, their gains from the first visit to the last are compared.
    """
    found, unusable = [], {}
    for name, stated in weights_by_factor(planned):
        try:
            weights = dict(_in_data(factor, own, result) for factor, own in stated.items())
        except NotComputable as error:
            unusable[name] = str(error)
        else:
            ordered = {factor: weights[factor] for factor in in_order(tuple(weights), result)}
            found.append(Contrast(effect_name(tuple(weights)), name, ordered, planned=True))
    term = GROUP, VISIT
    if GROUP in result.between and VISIT in result.within and not any(each.term == term for each in found):
        visits = result.partly.get(term, {}).get(VISIT, result.levels[VISIT])
        found += _crossed(
            {
                GROUP: dict(_pair(*pair) for pair in itertools.combinations(result.levels[GROUP], 2)),
                VISIT: dict([_pair(visits[-1], visits[0])]),
            },
            planned=True,
        )
    return found, unusable


def contrasts_of(result: Anova, planned: Planned) -> list[Contrast]:
    """The `questions`, and for other effects a linear trend over numbers, or else pairs of levels.

    Outcomes also get the products of those for each two factors.
    """
    found = questions(result, planned)[0]
    asked = {each.effect for each in found}
    for term in sorted(result.effects, key=len):
        if effect_name(term) in asked or len(term) > 1 + (result.value in OUTCOMES):
            continue
        if len(term) == 1:
            found += _crossed({term[0]: _usual(result.levels[term[0]], partly=term in result.partly)})
        else:
            levels = result.levels | result.partly.get(term, {})
            found += _crossed({name: _usual(levels[name], few=True) for name in in_order(term, result)})
    return found


def simple_effects(contrast: Contrast) -> list[Contrast]:
    """An interaction's parts: its last factor's contrast, at each level that it weighs of the others."""
    *over, of = contrast.term
    effect = f"{factor_title(of)} for each {' and '.join(map(factor_title, over))}"
    return [
        Contrast(
            effect,
            f"{weights_name(contrast.weights[of])}, for {', '.join(map(level_text, cell))}",
            {name: {level: 1.0} for name, level in zip(over, cell, strict=True)} | {of: contrast.weights[of]},
        )
        for cell in itertools.product(*(contrast.weights[name] for name in over))
        if over
    ]


def tested(result: Anova, contrasts: Sequence[Contrast]) -> Iterator[tuple[Contrast, dict[str, Any]]]:
    """Each that can be tested, with its row. `d` is the difference over the SD of people's scores."""
    for contrast in contrasts:
        if (effect := result.contrast(contrast.weights)) and effect.testable:
            names = {"measure": result.value, "effect": contrast.effect, "contrast": contrast.name}
            yield contrast, names | {"planned": contrast.planned} | _test(effect)


def contrasts_table(anovas: Mapping[str, Anova], planned: Planned | None = None) -> pd.DataFrame:
    """`contrasts_of` each measure, and their `simple_effects`. Holm's adjustment is over an effect."""
    rows = []
    for result in anovas.values():
        own = list(tested(result, contrasts_of(result, planned or {})))
        parts = {(part.effect, part.name): part for each, _ in own for part in simple_effects(each)}
        rows += [row for _, row in (*own, *tested(result, list(parts.values())))]
    if not rows:
        raise NotComputable("No levels could be compared.")
    table = pd.DataFrame(rows)
    return table.assign(p_holm=table.groupby(["measure", "effect"])["p"].transform(holm))


def cell_means(result: Anova, term: Term) -> pd.DataFrame:
    """The mean of people's means at each `level` of the term's last factor, `by` the others."""
    *over, of = term
    means = (share_interval if result.value == "accuracy" else mean_interval)(
        result.trials, result.value, term[::-1]
    )
    table = pd.DataFrame({"measure": result.value, "effect": effect_name(term)}, index=means.index).assign(
        by=" and ".join(map(factor_title, over)),
        by_level=[", ".join(level_text(means[name][row]) for name in over) for row in means.index],
        factor=of,
        level=[level_text(level) for level in means[of]],
    )
    return table.join(
        means.drop(columns=list(term)).rename(columns=lambda name: name.replace(result.value, "mean"))
    )


def means_table(anovas: Mapping[str, Anova], planned: Planned | None = None) -> pd.DataFrame:
    """`cell_means` for each effect that has contrasts."""
    tables = [
        cell_means(result, term)
        for result in anovas.values()
        for term in sorted(dict.fromkeys(each.term for each in contrasts_of(result, planned or {})), key=len)
    ]
    return pd.concat(tables, ignore_index=True)


def in_order(term: Term, result: Anova) -> Term:
    """With the factor last whose effect one would compare over the others: visit for groups, say."""
    return tuple(
        sorted(term, key=lambda name: (name in result.within, name.startswith(OWN_FACTOR), name == VISIT))
    )


def weights_name(weights: Mapping[Any, float]) -> str:
    """As in "post − pre" for a pair, and otherwise each level with its weight."""
    if sorted(weights.values()) == [-1, 1] and not isinstance(weights, _Trend):
        return _pair(*sorted(weights, key=lambda level: -weights[level]))[0]
    if isinstance(weights, _Trend):
        return f"linear trend from {level_text(min(weights))} to {level_text(max(weights))}"
    terms = " ".join(f"{weight:+.3g} × {level_text(level)}" for level, weight in weights.items())
    return (
        terms.removeprefix("+").replace(" +", " + ").replace(" -", " − ").replace("-", "−", terms[0] == "-")
    )


class _Trend(dict[Any, float]):
    """The weights that give a straight line's rise from the first level to the last."""


def _pair(plus: object, minus: object) -> tuple[str, dict[Any, float]]:
    return f"{level_text(plus)} − {level_text(minus)}", {plus: 1.0, minus: -1.0}


def _usual(levels: list, *, partly: bool = False, few: bool = False) -> dict[str, Mapping[Any, float]]:
    """A trend needs every level, so where few people had all there are pairs in its place."""
    numbers = not isinstance(levels[0], str)
    if numbers and len(levels) > 2 and not partly:
        centred = np.array(levels, float) - np.mean(levels)
        rise = centred / (centred @ centred) * np.ptp(centred)
        trend = _Trend(
            {level: float(own) for level, own in zip(levels, rise, strict=True) if abs(own) > 1e-12}
        )
        return {weights_name(trend): trend}
    pairs = list(itertools.combinations(levels, 2))
    if (partly and numbers) or ((partly or few) and len(pairs) > _MOST_PAIRS):
        pairs = pairs[: len(levels) - 1]
    return dict(_pair(second, first) for first, second in pairs)


def _crossed(
    named: Mapping[str, Mapping[str, Mapping[Any, float]]], *, planned: bool = False
) -> list[Contrast]:
    """Each product of one contrast from each factor."""
    return [
        Contrast(
            effect_name(tuple(named)),
            " × ".join(f"({name})" if len(named) > 1 else name for name, _ in each),
            {factor: weights for factor, (_, weights) in zip(named, each, strict=True)},
            planned,
        )
        for each in itertools.product(*(own.items() for own in named.values()))
    ]


def _in_data(word: str, stated: Mapping[str, float], result: Anova) -> tuple[str, dict[Any, float]]:
    """The factor that a study's word means, and the weights under its levels as the trials have them."""
    named = (
        name for name in result.levels if word.casefold() in (name.casefold(), factor_title(name).casefold())
    )
    if (factor := next(named, None)) is None:
        raise NotComputable(f"That measure has no factor called {word} that varies.")
    if factor not in (*result.between, *result.within):
        raise NotComputable(f"{word} is not tested: {result.left_out[factor,]}.")
    levels = {level_text(level).casefold(): level for level in result.levels[factor]}
    weights = {level.casefold().removesuffix(".0"): weight for level, weight in stated.items() if weight}
    if not weights.keys() <= levels.keys():
        had = ", ".join(map(level_text, levels.values()))
        raise NotComputable(f"It weighs a level that the measure lacks. The levels of {word} are {had}.")
    even = sum(weights.values()) / len(weights)  # Thirds are typed as 0.33.
    return factor, {level: weights[text] - even for text, level in levels.items() if text in weights}


def _test(effect: Effect) -> dict[str, float]:
    difference, sd = effect.coefficients.item(), effect.error.item() ** 0.5
    se = sd * effect.unscaled.item() ** 0.5
    low, high, p = t_test(difference, se, effect.freedom)
    interval = {"difference": difference, "difference_low": low, "difference_high": high}
    test = {"t": difference / se, "df": int(effect.freedom), "p": p, "d": difference / sd}
    return {"participants": effect.participants} | interval | test | {"p_new_scenes": effect.p_new_scenes}

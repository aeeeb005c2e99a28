"""The power of the design's tests, where a study states its effects and people give only the noise."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from analysis.layout import Layout
from analysis.population import REFERENCE_SEED, expectations
from analysis.report.evidence import Evidence
from analysis.statistics.adaptation import without_search
from analysis.statistics.anova import Anova
from analysis.statistics.contrasts import questions
from analysis.statistics.effects import effect_name
from analysis.statistics.link import ALPHA
from analysis.statistics.scores import Effect, Weights
from analysis.statistics.thresholds import (
    LOG,
    answered_by_thresholds,
    staircase_trials,
    thresholds,
    usable_logs,
)

OF_THRESHOLD = " (threshold)"
_COPIES = 12
_NONE = 1e-9


@dataclass(frozen=True, eq=False)
class DesignTest:
    """An effect or planned contrast."""

    name: str
    effect: Effect
    stated: bool = False
    """Whether its size is known from the study, as 0 too, and so is no estimate."""
    alpha: float = ALPHA
    weights: Weights | None = None
    """Those of a planned contrast."""


def design_tests(evidence: Evidence, *, simulated: bool) -> Iterator[DesignTest]:
    """Of accuracy, but for those that staircases even out and their thresholds answer."""
    trials, layout = without_search(evidence.trials).dropna(subset="accuracy"), evidence.layout
    plan = expectations(evidence.cohort.study, evidence.cohort.trials.loc[trials.index])
    plan = plan.assign(share=plan["share"] * simulated)
    for test in _expected_tests(trials.assign(value=trials["accuracy"]), plan, layout, evidence, simulated):
        if not answered_by_thresholds(
            evidence.trials, layout, test.weights or layout.only(test.effect.term).levels
        ):
            yield test


def threshold_tests(evidence: Evidence, *, simulated: bool) -> Iterator[DesignTest]:
    """Of the staircases' log thresholds, if there are any."""
    steps = staircase_trials(evidence.trials, evidence.layout)
    if steps.empty:
        return
    known, factors = usable_logs(thresholds(steps, evidence.factors), evidence.factors)
    keys = ["participant", "staircase"]
    plan = expectations(evidence.cohort.study, evidence.cohort.trials.loc[steps.index])
    plan = known[keys].join(plan.groupby([steps[key] for key in keys]).first(), on=keys)
    plan, layout = plan.assign(shift=np.log(plan["speedup"])), evidence.layout.only(factors)
    for test in _expected_tests(known.assign(value=known[LOG]), plan, layout, evidence, simulated):
        yield replace(test, name=test.name + OF_THRESHOLD)


def _expected_tests(
    trials: pd.DataFrame, plan: pd.DataFrame, layout: Layout, evidence: Evidence, simulated: bool
) -> Iterator[DesignTest]:
    """Levels that give people the same task differ in `value` by what the study expects, and by nothing else.

    A pilot of a study that expects nothing is taken as it is.
    """
    if not layout.set_factors or trials["value"].nunique() < 2:
        return
    as_seen = {} if simulated else _tests(Anova(trials, "value", layout), evidence)
    if not (simulated or evidence.cohort.study.expected):
        yield from as_seen.values()
        return
    of_scenes = [trials[name] for name in layout.set_factors if name not in layout.own]
    task = trials.groupby([plan["task"], *of_scenes]).ngroup()
    usual = trials["value"].groupby(task).transform("mean")
    trials = trials.assign(task=task, usual=usual, shift=plan["shift"], share=plan["share"])

    def tests(frame: pd.DataFrame, means: pd.Series) -> dict[str, DesignTest]:
        """With each cell's mean moved to where it is expected."""
        cells = frame.groupby(layout.set_factors)["value"].transform("mean")
        return _tests(Anova(frame.assign(value=frame["value"] - cells + means), "value", layout), evidence)

    rng, planted = np.random.default_rng(REFERENCE_SEED), trials["share"].any()
    of_task = tests(trials, usual)
    once = _planted(trials, rng) if planted else trials
    estimated = exact = tests(once, once["usual"] + once["shift"])
    if planted:
        many = _planted(_copies(trials, rng), rng)
        exact = tests(many, many["usual"] + many["shift"])
    for name, test in estimated.items():
        same_task = np.abs(of_task[name].effect.coefficients).max() < _NONE
        if (
            name in as_seen
            and np.abs(test.effect.coefficients - of_task[name].effect.coefficients).max() < _NONE
        ):
            yield as_seen[name]
        elif same_task:
            yield replace(test, effect=exact[name].effect, stated=True)
        else:
            yield test


def _tests(result: Anova, evidence: Evidence) -> dict[str, DesignTest]:
    """The study's questions come first, each at the strictest level that Holm's adjustment can ask."""
    asked = questions(result, evidence.cohort.study.contrasts)[0]
    tests = [
        DesignTest(
            f"{each.effect}: {each.name}",
            effect,
            alpha=ALPHA / sum(o.term == each.term for o in asked),
            weights=each.weights,
        )
        for each in asked
        if (effect := result.contrast(each.weights))
    ]
    tests += [DesignTest(effect_name(term), result.effects[term]) for term in sorted(result.effects, key=len)]
    return {test.name: test for test in tests if test.effect.testable}


def _copies(trials: pd.DataFrame, rng: np.random.Generator) -> pd.DataFrame:
    """More people, for a surer measure of the noise: each one's luck, dealt again over like trials."""
    of_scene = trials.groupby(["task", "scene"])["value"].transform("mean")
    many = pd.concat(
        [trials.assign(of_scene=of_scene, copy=copy) for copy in range(_COPIES)], ignore_index=True
    )
    many["participant"] = many.groupby(["copy", "participant"]).ngroup()
    alike = many.groupby(["participant", "task"]).ngroup().to_numpy()
    luck, dealt = (many["value"] - many["of_scene"]).to_numpy(), np.empty(len(many))
    dealt[np.argsort(alike)] = luck[np.lexsort([rng.random(len(many)), alike])]
    return many.assign(value=many["of_scene"] + dealt)


def _planted(trials: pd.DataFrame, rng: np.random.Generator) -> pd.DataFrame:
    """As `Simulator.shares` plants an effect, which adds some noise of its own."""
    asked = trials["n_asked"].to_numpy(int)
    guessed = rng.binomial(asked, trials["chance_accuracy"]) / asked
    changed = rng.random(len(trials)) < trials["share"].abs()
    return trials.assign(value=trials["value"].mask(changed, np.where(trials["share"] > 0, 1.0, guessed)))

"""A study plan: power over participants and trials, the scenes in order of use, and a shorter set."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import partial

import numpy as np
import pandas as pd

from analysis.cohorts.cohort import Cohort
from analysis.errors import AnalysisError, NotComputable
from analysis.population import REFERENCE_PEOPLE, REFERENCE_SEED, Assumptions
from analysis.power.detection import COHORTS, pilot_power_table, power_table
from analysis.power.pilot import estimate_pilot, pilot_grids
from analysis.power.pool import Pool, simulate_pool
from analysis.power.projection import GAZES_NEEDED, power_by_test
from analysis.power.ranking import best_scenes, rank_scenes
from analysis.report.evidence import Evidence, gather
from analysis.running.models import choose_model
from analysis.statistics.estimates import MIN_SCENES
from analysis.statistics.link import MIN_PARTICIPANTS
from analysis.synthesis import synthetic_cohort
from experiment.study.conditions import conditions_of
from experiment.study.model_input import stimuli_for
from experiment.study.responses import MarkAll
from experiment.study.scenes import SceneShares
from experiment.study.schema import Study
from model.interface import Model
from model.registry import ModelLike
from model.stimulus import Stimulus
from stimuli.trial_set import TrialSet

PARTICIPANTS = (10, 20, 30, 50, 75, 100)
POOL, SLOW_POOL = 160, 48
MAX_PARTICIPANTS = 1000
MAX_LEVELS = 12
MAX_TRIALS = 10_000
MIN_POOL, MAX_POOL_TRIALS = 16, 2_000_000
_LARGE_PILOT = 5000


@dataclass(frozen=True)
class Request:
    """What to plan for. What is empty or 0 follows from the study."""

    participants: tuple[int, ...] = PARTICIPANTS
    trials: tuple[int, ...] = ()
    """Empty: an eighth, a quarter, half and all of the scenes, but at least four."""
    keep: int = 0
    """Scenes in the shorter set. 0: a third."""
    balanced: bool = False
    assumptions: Assumptions = field(default_factory=Assumptions)
    pool: int = 0
    """Simulated people that cohorts are drawn from. Half as many others rank the scenes."""
    cohorts: int = COHORTS
    seed: int = 0


@dataclass(frozen=True, eq=False)
class Plan:
    """The answers to a `request`, in which nothing is left empty."""

    tests: pd.DataFrame
    """From `power_by_test`, with the link's rows too. The next three are empty where a pilot has no link."""
    power: pd.DataFrame
    """The link over participants, from `power_table` or `pilot_power_table`."""
    ranking: pd.DataFrame
    """From `rank_scenes`, with `kept` for the scenes of the shorter set. Empty if there can be none."""
    comparison: pd.DataFrame
    """`power_table` on fresh simulated people, for each `set`: all scenes, the short set, and random ones."""
    short_set: TrialSet | None
    """None where the scenes came from plain tables, which the runner cannot show."""
    request: Request
    study: Study
    model: Model
    no_link: str = ""
    """Why the link could not be planned for, if so."""


def plan_from_study(
    study: Study, request: Request, scheduler: str | None = None, *, model: ModelLike | None = None
) -> Plan:
    """Simulate people who differ as assumed, on the scenes that the study generates."""
    model = choose_model(study.model, model)
    trial_set = SceneShares(study).generate()
    request = replace(request, assumptions=request.assumptions.suited_to(study))
    if not _is_plain(study):
        people = _simulated_people(study, model, request, trial_set, scheduler)
        return _plan_from(people, request, scheduler, simulated=True)
    request = _completed(request, model, len(trial_set.scenes))
    stimuli = stimuli_for(trial_set.scenes, trial_set, model, study.display)
    judges, fresh = (_pool(stimuli, model, request, scheduler, fresh=fresh) for fresh in (False, True))
    ranking = rank_scenes(pd.DataFrame(judges.accuracy, columns=judges.scenes), trial_set.scenes)
    power = _power(fresh, request.trials, request, scheduler)
    people = _simulated_people(study, model, request, trial_set, scheduler)
    tests = power_by_test(people, request.participants, request.trials, simulated=True)
    return _with_short_set(tests, power, ranking, fresh, trial_set, study, model, request, scheduler)


def _is_plain(study: Study) -> bool:
    """Whether all see the same free motion once, look freely and mark all targets, as a `Pool` does."""
    (condition, *others), procedure = conditions_of(study), study.procedure
    usual = (procedure.viewing, procedure.mask, procedure.question) == ("free", None, MarkAll())
    return usual and not (
        others
        or condition.levels
        or procedure.adaptive
        or study.design.repeats
        or study.design.group_centres_deg
    )


def _simulated_people(
    study: Study, model: Model, request: Request, trial_set: TrialSet, scheduler: str | None
) -> Evidence:
    """Who do the whole task, and from whom the tests are projected. No effect is planted in them yet."""
    people = request.assumptions.people(
        min(request.pool or REFERENCE_PEOPLE, REFERENCE_PEOPLE), REFERENCE_SEED
    )
    plain = study.model_copy(update={"expected": ()})
    cohort = synthetic_cohort(plain, people, seed=REFERENCE_SEED, trial_set=trial_set, model=model)
    cohort = replace(cohort, study=study)
    return gather(cohort, model=model, seed=REFERENCE_SEED, scheduler=scheduler, gazes=GAZES_NEEDED)


def plan_from_pilot(
    cohort: Cohort, request: Request, scheduler: str | None = None, *, model: ModelLike | None = None
) -> Plan:
    """Take the power and the ranking from a pilot. Only the test of the short set rests on assumptions."""
    evidence = gather(cohort, model=model, seed=request.seed, scheduler=scheduler, gazes=GAZES_NEEDED)
    return _plan_from(evidence, request, scheduler, simulated=False)


def _plan_from(evidence: Evidence, request: Request, scheduler: str | None, *, simulated: bool) -> Plan:
    cohort, study, model = evidence.recorded, evidence.cohort.study, evidence.model
    each = int(evidence.trials["participant"].value_counts().max())
    shown = min(each, evidence.trials["scene"].nunique())
    request = _completed(request, model, shown, each=each)
    tests = power_by_test(evidence, request.participants, request.trials, simulated=simulated)
    try:
        if cohort.policy:
            raise NotComputable("A pilot without gaze cannot show how gaze goes with accuracy.")
        human, predicted = pilot_grids(evidence.trials, evidence.layout)
        pilot = estimate_pilot(human.to_numpy(float), predicted.to_numpy(float), request.seed)
    except NotComputable as error:
        if tests.empty:
            raise AnalysisError(
                f"{cohort.path}: {error} Nor can any effect of its design be tested.\n"
                "Without a pilot, plan from a study: --study STUDY."
            ) from None
        none = pd.DataFrame()
        return Plan(tests, none, none, none, None, request, study, model, str(error))
    scenes = {name: cohort.scenes[name] for name in predicted.columns}
    power = pilot_power_table(
        pilot,
        request.participants,
        request.trials,
        cohorts=request.cohorts,
        seed=request.seed,
        scheduler=scheduler,
    )
    confined = any(scene.territory.any() for scene in scenes.values())
    if not _is_plain(study) or confined or any(cohort.masks()) or set(cohort.questions()) != {MarkAll()}:
        none = pd.DataFrame()
        return Plan(_with_link(tests, power), power, none, none, None, request, study, model)
    stimuli = stimuli_for(scenes, cohort.trial_set, model, study.display)
    fresh = _pool(stimuli, model, request, scheduler, fresh=True)
    return _with_short_set(
        tests,
        power,
        rank_scenes(predicted, scenes),
        fresh,
        cohort.trial_set,
        study,
        model,
        request,
        scheduler,
    )


def _completed(request: Request, model: Model, scenes: int, each: int = 0) -> Request:
    """The request with its defaults filled in, or a refusal before the long work."""
    whole = each or scenes
    trials = request.trials or tuple(
        max(-(-whole // share), min(whole, MIN_SCENES)) for share in (8, 4, 2, 1)
    )
    keep = request.keep or -(-scenes // 3)
    pool = request.pool or (POOL if model.is_quick else SLOW_POOL)
    for name, values, least, most in (
        ("participants", request.participants, MIN_PARTICIPANTS, MAX_PARTICIPANTS),
        ("trials", trials, 1, MAX_TRIALS),
        ("keep", [keep], 1, scenes),
        ("pool", [pool], MIN_POOL, MAX_POOL_TRIALS // scenes),
    ):
        if not 1 <= len(values) <= MAX_LEVELS:
            raise AnalysisError(f"--{name} has {len(values)} values. Give 1 to {MAX_LEVELS}.")
        if not least <= min(values) <= max(values) <= most:
            raise AnalysisError(f"--{name} must be from {least} to {most}.")
    participants, trials = (tuple(sorted(set(values))) for values in (request.participants, trials))
    return replace(request, participants=participants, trials=trials, keep=keep, pool=pool)


def _pool(
    stimuli: dict[str, Stimulus], model: Model, request: Request, scheduler: str | None, *, fresh: bool
) -> Pool:
    """The people who rank the scenes, or the fresh ones on whom power is measured."""
    return simulate_pool(
        stimuli,
        model,
        request.assumptions,
        people=request.pool if fresh else request.pool // 2,
        runs=model.default_runs,
        seed=2 * request.seed + fresh,
        scheduler=scheduler,
    )


def _power(pool: Pool, trials: Sequence[int], request: Request, scheduler: str | None) -> pd.DataFrame:
    """`trials` ascend. A pool has no more than its scenes, so beyond that it serves as a very large pilot."""
    table_of = partial(
        power_table,
        participants=request.participants,
        cohorts=request.cohorts,
        seed=request.seed,
        scheduler=scheduler,
    )
    scenes = len(pool.scenes)
    tables = [table_of(pool, trials=own)] if (own := [n for n in trials if n <= scenes]) else []
    if more := trials[len(own) :]:
        grids = pool.cohort(_LARGE_PILOT, scenes, np.random.default_rng(request.seed))
        tables.append(table_of(estimate_pilot(*grids, request.seed), trials=more))
    return pd.concat(tables, ignore_index=True)


def _with_short_set(
    tests: pd.DataFrame,
    power: pd.DataFrame,
    ranking: pd.DataFrame,
    fresh: Pool,
    trial_set: TrialSet | None,
    study: Study,
    model: Model,
    request: Request,
    scheduler: str | None,
) -> Plan:
    kept = best_scenes(ranking, request.keep, balanced=request.balanced)
    sets = {
        "all": (fresh, len(fresh.scenes)),
        "short": (fresh.only(kept), len(kept)),
        "random": (fresh, len(kept)),
    }
    tables = {name: _power(pool, [trials], request, scheduler) for name, (pool, trials) in sets.items()}
    comparison = pd.concat(tables, names=["set"]).reset_index("set").reset_index(drop=True)
    ranking = ranking.assign(kept=ranking["scene"].isin(kept))
    short_set = trial_set.subset(kept) if trial_set else None
    return Plan(_with_link(tests, power), power, ranking, comparison, short_set, request, study, model)


def _with_link(tests: pd.DataFrame, power: pd.DataFrame) -> pd.DataFrame:
    link = power.assign(test="link").filter(tests.columns)
    return pd.concat([*[tests] * (not tests.empty), link], ignore_index=True)

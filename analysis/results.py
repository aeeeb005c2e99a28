"""What the commands compute, as data frames. Like them, each function imports its work when it runs."""

import sys
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path

import pandas as pd

from analysis.cohorts.cohort import Cohort
from analysis.running.models import choose_model
from analysis.sources import load_cohort
from analysis.writing.tables import marked
from experiment.study.schema import BUILT_IN, Study, load_study
from model.registry import ModelLike

Tables = dict[str, pd.DataFrame]


def simulate_trials(
    cohort: Cohort | str | Path, *, model: ModelLike | None = None, runs: int = 100, seed: int = 0
) -> pd.DataFrame:
    """Run a model on every trial with that trial's gaze, as the `simulate` command does.

    cohort: what `load_cohort` gave, or the folder to open with its defaults.
    model: a built-in name, a .py file, a fit.json or a `track` function. None takes the study's model.
    runs: how many times the model does each trial.
    seed: the same seed gives the same result.

    Returns a row for each trial, with its factors, the person's `accuracy` and the `model_accuracy`.
    The latter is NaN where `gaze_status` is not "ok". No exclusion rule is applied.
    """
    from analysis.simulation import simulate, simulation_table

    cohort = _opened(cohort)
    return simulation_table(cohort, simulate(cohort, model=model, runs=runs, seed=seed))


def make_report(
    cohort: Cohort | str | Path,
    out: str | Path | None = None,
    *,
    model: ModelLike | None = None,
    runs: int | None = None,
    seed: int = 0,
    ideal: bool = False,
    paper_mm: float | None = None,
    where: str | None = None,
) -> Tables:
    """Apply the exclusion rules and run every analysis that the data allow, as the `report` command does.

    out: a folder for the page and its files. None writes nothing.
    cohort, model, runs, seed: as for `simulate_trials`. `runs` defaults to 100, or fewer for a slow model.
    ideal: also place people beside the ideal gaze, which takes a search of each scene.
    paper_mm: with `out`, also draw each figure for a journal's column of this width, such as 85.
    where: analyse only the trials that meet this rule, such as `visit != 'drill'`.

    Returns the report's tables, under the names of their files, and three more: `findings` has each
    question with its answer, `left_out` each analysis that the data did not allow, and `notes` the warnings
    and notices.
    """
    from analysis.report.build import build_report, work_ahead
    from analysis.report.content import Omission, Table
    from analysis.report.evidence import gather
    from analysis.report.output import report_files
    from analysis.report.reuse import PAGE, STATS, write_files
    from analysis.running.processes import current_helpers
    from analysis.writing.outputs import output_folder

    with current_helpers():
        cohort = _opened(cohort)
        if out:
            output_folder("report", Path(out), cohort.path, PAGE, STATS)
        evidence = gather(cohort, model=model, runs=runs, seed=seed, where=where, meanwhile=work_ahead)
        if out:
            report, files = report_files(evidence, ideal=ideal, paper_mm=paper_mm)
            write_files(files, Path(out))
        else:
            report = build_report(evidence, ideal=ideal)
    tables = {table.name: table.frame for table in report.parts(Table)} | {
        "findings": pd.DataFrame(map(asdict, report.results)),
        "left_out": pd.DataFrame(map(asdict, report.parts(Omission)), columns=["analysis", "reason"]),
        "notes": pd.DataFrame({"note": [*report.warnings, *report.notices]}),
    }
    return {name: marked(table, report.label) for name, table in tables.items()}


def fit_models(
    cohort: Cohort | str | Path,
    *models: ModelLike,
    each: bool = False,
    free: Sequence[str] = (),
    seed: int = 0,
) -> Tables:
    """Fit models to people's responses, and score them on scenes that were left out, as `fit` does.

    models: any number of names, files or functions. With none, the study's model meets its usual rivals.
    each: fit each participant, not the group: their skill, if the models have one.
    free: the parameters to fit, in place of each model's usual ones.

    Returns `models` (the scores of each model and baseline, best first), `parameters` (the best model's
    estimates, with 95% intervals) and `held_out` (its prediction for each trial).
    """
    from analysis.fitting.comparison import fit_cohort
    from analysis.fitting.output import fit_tables

    cohort = _opened(cohort)
    chosen = [choose_model(cohort.study.model, model) for model in models]
    fits, notices = fit_cohort(cohort, chosen, each=each, free=free, seed=seed)
    for line in [*notices, *(warning for fit in fits for warning in fit.warnings)]:
        print(line, file=sys.stderr)
    label = cohort.seen_by(fits[0].group).label
    return {name: marked(table, label) for name, table in fit_tables(fits).items()}


def find_ideal_gaze(
    cohort: Cohort | str | Path, *, model: ModelLike | None = None, runs: int = 100, seed: int = 0
) -> Tables:
    """Search each scene for the gaze that makes the model most accurate, and compare people's with it.

    cohort, model, runs, seed: as for `simulate_trials`. Trials with a window or scotoma are left out.

    Returns `fixations` (each scene's ideal path), `gazes` (the model's accuracy under it, and under each
    simple rule) and `participants` (how well each person's gaze serves the model, on that scale).
    """
    from analysis.ideal_gaze.comparison import standing

    cohort = _opened(cohort)
    found = standing(cohort, model=model, runs=runs, seed=seed)
    people = marked(found.participants, cohort.label)
    return {"fixations": found.fixations, "gazes": found.gazes, "participants": people}


def plan_power(
    basis: Cohort | Study | str | Path,
    *,
    participants: Sequence[int] = (),
    trials: Sequence[int] = (),
    model: ModelLike | None = None,
    seed: int = 0,
) -> pd.DataFrame:
    """The chance that each test of the report finds its effect, as the `power` command gives it.

    basis: a pilot's `Cohort` or folder; or a study, its name or its file, for which people are simulated.
    participants: the numbers of people to plan for. The default goes from 10 to 100.
    trials: the numbers of trials for each. The default goes from an eighth of the scenes to all.

    Returns the rows of power_by_test.csv: one for each test and size of study.
    """
    from analysis.power.planning import PARTICIPANTS, Request, plan_from_pilot, plan_from_study

    request = Request(tuple(participants) or PARTICIPANTS, tuple(trials), seed=seed)
    if isinstance(basis, Cohort) or (not isinstance(basis, Study) and _is_pilot(basis)):
        pilot = _opened(basis)
        return marked(plan_from_pilot(pilot, request, model=model).tests, pilot.label)
    study = basis if isinstance(basis, Study) else load_study(basis)
    plan = plan_from_study(study, request, model=model)
    return plan.tests.assign(label=f"Simulated people: {plan.request.assumptions.text}.")


def _is_pilot(name: str | Path) -> bool:
    return str(name) not in BUILT_IN and Path(name).is_dir()


def _opened(cohort: Cohort | str | Path) -> Cohort:
    """The cohort, once the user has been told what its data are and what was left out."""
    cohort = cohort if isinstance(cohort, Cohort) else load_cohort(cohort)
    cohort.show_notices()
    return cohort

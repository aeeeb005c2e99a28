"""The `simulate` command."""

from analysis.commands import options
from stimuli.reading.text import count

_MANY_SESSIONS = 10
"""Fewer are read before a helper has started."""


def simulate(
    source: options.Source,
    out: options.OutTable,
    runs: options.Runs = 100,
    seed: options.Seed = 0,
    model: options.Model = None,
    variant: options.Variant = None,
    signal: options.Signal = "pursuit",
    policy: options.Policy = None,
    study: options.StudyOverride = None,
    scheduler: options.Scheduler = None,
) -> None:
    """Run the model with each trial's gaze, and write its accuracy for each trial."""
    from analysis.running.processes import current_helpers

    with current_helpers() as helpers:
        if len(list(source.glob("sessions/*"))) >= _MANY_SESSIONS:
            helpers.prepare("analysis.sources")
            helpers.prepare("analysis.simulation")
        from analysis import simulation
        from analysis.running.models import choose_model, fitted_in
        from analysis.sources import load_cohort
        from analysis.writing.outputs import output_file
        from analysis.writing.tables import write_csv

        output = output_file("simulate", out, source)
        cohort = load_cohort(source, study=study, signal=signal, quality=False, policy=policy)
        chosen, fitted = choose_model(cohort.study.model, model, variant), fitted_in(model)
        cohort.seen_by(chosen).show_notices(*fitted.notices(cohort.trials))
        result = simulation.simulate(
            cohort, model=chosen, fitted=fitted, runs=runs, seed=seed, scheduler=scheduler
        )
    with output.writing() as draft:
        write_csv(simulation.simulation_table(cohort, result), draft)
    trials, done = len(result.accuracy), result.accuracy[result.accuracy >= 0]
    mean = f", mean model accuracy {done.mean():.3f}" if len(done) else ""
    which = f"{len(done):,} of {count(trials, 'trial')}"
    print(f"Simulated {which} × {runs} runs ({chosen.name}){mean}. Wrote {out}.")
    unasked = int((cohort.trials["n_asked"] == 0).sum())
    if unasked:
        print(f"Nothing was asked, so there is no result, for {count(unasked, 'trial')}.")
    if lacking := trials - len(done) - unasked:
        print(f"No usable gaze, so no result, for {count(lacking, 'trial')}. See gaze_status.")

"""The `replay` command."""

from pathlib import Path
from typing import Annotated

from typer import Option

from analysis.commands import options


def replay(
    source: options.Source,
    out: Annotated[Path, Option(help="A movie (.mp4, .gif), or one frame (.png).")] = Path("replay.mp4"),
    participant: Annotated[
        str | None, Option(metavar="ID", help="Whose trial, if not the first person's.")
    ] = None,
    trial: Annotated[str | None, Option(metavar="ID", help="Which trial, if not their first.")] = None,
    time: Annotated[
        float | None, Option(metavar="SECONDS", help="The moment of a .png, if not the first lost target.")
    ] = None,
    speed: Annotated[float, Option(min=0.1, max=10, help="Of a movie: 0.5 plays at half speed.")] = 1,
    run: Annotated[int | None, Option(help="The model run to show, if not one with a typical score.")] = None,
    runs: options.Runs = 100,
    seed: options.Seed = 0,
    model: options.Model = None,
    variant: options.Variant = None,
    signal: options.Signal = "pursuit",
    policy: options.Policy = None,
    study: options.StudyOverride = None,
) -> None:
    """Make a movie of a trial, with the gaze, the model's beliefs and each swap."""
    from analysis.cohorts.reduction import cohort_of
    from analysis.replay.beliefs import find_trial, replay_trial
    from analysis.replay.screen import write_replay
    from analysis.running.models import choose_model, fitted_in
    from analysis.sources import open_source
    from analysis.writing.outputs import output_file
    from stimuli.movie import is_movie

    is_movie(out)  # Refuses a wrong name before the work.
    output = output_file("replay", out, source)
    cohort = cohort_of(
        open_source(source, study).only(participant), signal=signal, quality=False, policy=policy
    )
    chosen, fitted = choose_model(cohort.study.model, model, variant), fitted_in(model)
    cohort.seen_by(chosen).show_notices(*fitted.notices(cohort.trials))
    chosen = fitted.model_of(cohort.trials["participant"][0], chosen)
    shown = replay_trial(cohort, find_trial(cohort, trial), model=chosen, runs=runs, seed=seed, run=run)
    with output.writing() as draft:
        write_replay(shown, draft, time_s=time, speed=speed)
    print(f"{shown.title}. {shown.outcome}")
    if shown.run:
        print(f"Run {shown.run.number}. {shown.run.summary}")
        ids = shown.scene.object_ids
        events = [(time_s, belief, "dropped") for belief, time_s in shown.run.dropped_s.items()]
        events += [
            (swap.time_s, swap.belief, f"object {ids[swap.left]} to {ids[swap.took]} ({swap.kind})")
            for swap in shown.run.swaps
        ]
        for time_s, belief, event in sorted(events):
            print(f"{time_s:7.2f} s  belief {belief + 1}: {event}")
    print(f"Wrote {out}.")

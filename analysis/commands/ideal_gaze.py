"""The `ideal-gaze` command."""

import sys
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from analysis.commands import options
from analysis.errors import AnalysisError
from stimuli.reading.text import count

if TYPE_CHECKING:
    from experiment.study.schema import Study
    from model.stimulus import Stimulus
    from stimuli.scene import Scene

DETAILS = ("accuracy.csv", "ideal_gaze.png", "ideal_gaze.svg")
SAMPLE, MOST_UNSAMPLED = 200, 400


def ideal_gaze(
    source: Annotated[
        Path, typer.Argument(help="A data folder, a trial set, or a folder with trajectories.csv.")
    ],
    out: options.OutTable,
    details: Annotated[
        Path | None, typer.Option(help="A folder for each scene's accuracy under every gaze, and a figure.")
    ] = None,
    sample: Annotated[
        int | None,
        typer.Option(
            min=2,
            help=f"Search only this many scenes, drawn at random: {SAMPLE} where a staircase or a table has "
            f"over {MOST_UNSAMPLED}, and otherwise all.",
        ),
    ] = None,
    runs: Annotated[
        int | None,
        typer.Option(min=2, max=100_000, help="Runs that test each gaze: 1000, or fewer for a slow model."),
    ] = None,
    seed: options.Seed = 0,
    model: options.Model = None,
    variant: options.Variant = None,
    study: Annotated[
        str | None, typer.Option(help="A study whose settings replace the source's, where it states them.")
    ] = None,
    scheduler: options.Scheduler = None,
) -> None:
    """Search each scene for the fixations that make the model most accurate."""
    from analysis.ideal_gaze.paths import (
        best_causal,
        gaze_accuracy,
        gaze_summary,
        ideal_paths,
        path_table,
        sample_of,
    )
    from analysis.running.models import choose_model
    from analysis.running.processes import current_helpers
    from analysis.sources import load_scenes, load_source_study
    from analysis.writing.outputs import output_file, output_folder
    from analysis.writing.tables import write_csv
    from experiment.study.conditions import conditions_of
    from experiment.study.model_input import stimuli_for
    from experiment.study.schema import Study, load_study

    output = output_file("ideal-gaze", out, source)
    detailed = details and output_folder("ideal-gaze", details, source, *DETAILS)
    if details and out.resolve() in [(details / name).resolve() for name in DETAILS]:
        raise AnalysisError(f"{out}: --details writes a file of that name. Choose another --out.")
    scenes, trial_set = load_scenes(source)
    stated = load_source_study(source, load_study(study, to_run=False) if study else None) or Study()
    chosen = choose_model(stated.model, model, variant)
    runs = runs or 10 * chosen.default_runs
    if not chosen.embedding and any(scene.pictures for scene in scenes.values()):
        print(f"{source}: the scenes have pictures, which the {chosen.name} model ignores.", file=sys.stderr)

    every = _with_targets(scenes, source)
    # A design's own scenes are all searched, since each may need its path as a gaze cue.
    planned = trial_set and not any(condition.procedure.adaptive for condition in conditions_of(stated))
    size = len(every) if planned or len(every) <= MOST_UNSAMPLED else SAMPLE
    scenes = sample_of(every, sample or size, seed)
    if sampled := len(scenes) < len(every):
        print(
            f"Searching a random sample of {len(scenes):,} of the {len(every):,} scenes. For all of them, "
            f"give --sample {len(every)}.",
            flush=True,
        )
    stimuli = _as_shown(stimuli_for(scenes, trial_set, chosen, stated.display), stated, source)
    with current_helpers():
        paths = ideal_paths(stimuli, chosen, seed=seed, scheduler=scheduler)
        with output.writing() as draft:
            write_csv(path_table(paths), draft)
        accuracy = gaze_accuracy(scenes, stimuli, paths, chosen, runs=runs, seed=seed, scheduler=scheduler)
    notes = {"ideal": "knows the future", best_causal(accuracy): "the best of the causal gazes"}
    print(f"Model accuracy ({chosen.name}) over {count(len(scenes), 'scene')} × {runs} runs on new noise:")
    for gaze, mean, se in gaze_summary(accuracy, len(every)).itertuples(index=False):
        print(f"  {gaze:<13}{mean:.3f} ± {se:.4f}  {notes.get(gaze, '')}".rstrip())
    print(f"Wrote the ideal fixations{' of the sample' * sampled} to {out}.")
    if detailed:
        from analysis.ideal_gaze.figures import search_figure
        from analysis.writing.figures.theme import save_figure

        example = accuracy["scene"][(accuracy["ideal"] - accuracy["centre"]).idxmax()]
        with detailed.writing() as draft:
            write_csv(accuracy.assign(variant=chosen.variant, runs=runs, seed=seed), draft / "accuracy.csv")
            save_figure(search_figure(accuracy, scenes[example], paths[example]), draft / "ideal_gaze")
        print(f"Wrote accuracy.csv and a figure to {details}.")


def _with_targets(scenes: "dict[str, Scene]", source: Path) -> "dict[str, Scene]":
    kept = {name: scene for name, scene in scenes.items() if scene.load}
    if not kept:
        raise AnalysisError(f"{source}: no scene has targets, so no gaze is better than another.")
    if len(kept) < len(scenes):
        print(f"Left out {count(len(scenes) - len(kept), 'scene')} without targets.", file=sys.stderr)
    return kept


def _as_shown(stimuli: "dict[str, Stimulus]", study: "Study", source: Path) -> "dict[str, Stimulus]":
    """With the window or scotoma, if the whole study has the same. A scene has only one path."""
    from experiment.study.conditions import conditions_of

    procedures = [condition.procedure for condition in conditions_of(study)]
    if any(procedure.question.about_one or procedure.question.labelled for procedure in procedures):
        print("Accuracy here is the share of targets kept, whatever people were asked.", file=sys.stderr)
    if len(masks := {procedure.mask for procedure in procedures}) > 1:
        print(
            f"{source}: the conditions differ in their window or scotoma, so the search is for full view. "
            "For one mask, search the `generate`d scenes with a --study that has only that one.",
            file=sys.stderr,
        )
        return stimuli
    return {name: replace(stimulus, mask=next(iter(masks))) for name, stimulus in stimuli.items()}

"""Time every command and public function as users call them, on fresh seeds: python -m benchmarks

Each command is a whole process, with compiled code on disk, its input in memory and no cached result.
`--help` lists the choices.
"""

import argparse
import json
import re
import secrets
import shutil
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

from benchmarks.processes import ROOT, Cost, read_into_memory, run_python

SIZES = {"tiny": (1, 1), "one": (1, 120), "usual": (50, 120), "tenfold": (500, 120)}
"""Participants and trials."""
HEADLINE, FIRST_RUN, FUNCTIONS = "simulate, tables", "simulate, first run ever", "Python functions"
REPEATS = 7

Command = tuple[str, list[object]]


def commands(data: Path, out: Path, size: str) -> Iterator[Command]:
    """Each command's name and arguments. Those that do not grow with the cohort run at one size only."""
    analysis: list[object] = ["-m", "analysis"]
    runner: list[object] = ["run_experiment.py"]
    records, study = data / "records", data / "study.yaml"
    for form in ("tables", "foreign", "records", "eyelink"):
        if (data / form).is_dir():
            yield f"simulate, {form}", [*analysis, "simulate", data / form, "--out", out / "model.csv"]
    yield "report", [*analysis, "report", records, "--out", out]
    yield "report, again", [*analysis, "report", records, "--out", out]
    yield (
        "synthesize",
        [*analysis, "synthesize", "--study", study, "--participants", SIZES[size][0], "--out", out],
    )
    for form in ("tables", "bids"):
        yield f"export, {form}", [*analysis, "export", records, "--format", form, "--out", out]
    yield "roster", [*runner, "roster", "--data", records]
    if size != "tiny":
        yield "fit", [*analysis, "fit", records, "--out", out]
    if size in ("tiny", "one"):
        yield "ideal-gaze", [*analysis, "ideal-gaze", records, "--out", out / "ideal.csv"]
        yield "generate", [*runner, "generate", "--study", study, "--out", out]
        yield "export, motchallenge", [*analysis, "export", records, "--format", "motchallenge", "--out", out]
        yield (
            "events",
            [*analysis, "events", next(data.glob("eyelink/**/1.asc")), "--out", out / "events.csv"],
        )
    if size == "one":
        yield (
            "fit --cells",
            [*analysis, "fit", "--cells", ROOT / "analysis/published/discs_accuracy.csv", "--out", out],
        )
        yield "power", [*analysis, "power", "--study", study, "--out", out]
    if size == "tiny":
        yield "analysis --help", [*analysis, "--help"]
        yield "run_experiment.py --help", [*runner, "--help"]
        yield "init", [*runner, "init", "--out", out]
        yield "preview", [*runner, "preview", "--study", study, "--out", out / "scene.mp4"]
        yield "replay", [*analysis, "replay", records, "--trial", 1, "--out", out / "trial.mp4"]


def measure(size: str, only: str, seed: int, folder: Path) -> dict[str, float]:
    """Print one size's table, and return its times."""
    participants, trials = SIZES[size]
    print(f"\n{size}: {participants} participants × {trials} trials × 100 runs, seed {seed}", flush=True)
    data, out, cache = folder / "data", folder / "out", folder / "cache"
    run_python("-m", "benchmarks.inputs", data, participants, trials, seed, MOTGAZE_CACHE=cache)

    def run(name: str, arguments: list[object]) -> Cost:
        for earlier in (out,) if name.endswith("again") else (out, cache):
            shutil.rmtree(earlier, ignore_errors=True)
        out.mkdir()
        for argument in arguments:
            if isinstance(argument, Path) and argument.parent == data:
                read_into_memory(argument)
        return run_python(*arguments, MOTGAZE_CACHE=cache)

    seconds = {}

    def show(name: str, cost: Cost) -> None:
        seconds[name] = cost.wall_s
        print(f"  {name:36}{cost.wall_s:8.2f} s{cost.peak_mb:7.0f} MB", flush=True)

    for name, arguments in commands(data, out, size):
        if name == HEADLINE and re.search(only, name):
            show(name, against_baseline(partial(run, name, arguments), data / "tables"))
        elif re.search(only, name):
            show(name, run(name, arguments))
    if size == "tiny" and re.search(only, FIRST_RUN):
        arguments = dict(commands(data, out, size))[HEADLINE]
        show(
            FIRST_RUN, run_python(*arguments, NUMBA_CACHE_DIR=folder / "numba", MOTGAZE_CACHE=folder / "none")
        )
    if re.search(only, FUNCTIONS):
        cost = run(FUNCTIONS, ["-m", "benchmarks.functions", data / "tables"])
        for name, wall_s in json.loads(cost.output.splitlines()[-1]).items():
            seconds[f"{name}()"] = wall_s
            print(f"  {f'Python: {name}':36}{wall_s:8.3f} s")
        print(f"  {'Python: all in one process':46}{cost.peak_mb:7.0f} MB")
    return seconds


def against_baseline(run: Callable[[], Cost], source: Path) -> Cost:
    """Print the ratio, and return the median run. The two take turns, since a machine's speed wanders."""
    run()  # After a change to the source, this one compiles.
    pairs = [
        (float(run_python("-m", "benchmarks.baseline", source).output.split()[-1]), run())
        for _ in range(REPEATS)
    ]
    ratios = [baseline_s / cost.wall_s for baseline_s, cost in pairs]
    print(f"  NumPy and SciPy need {median(pair[0] for pair in pairs):.4g} s for the model alone.")
    print(f"  The next line is {median(ratios):.3g}× as fast ({min(ratios):.3g} to {max(ratios):.3g}).")
    return sorted((cost for _, cost in pairs), key=lambda cost: cost.wall_s)[REPEATS // 2]


def main() -> None:
    """Run the sizes that were asked for."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sizes", nargs="+", choices=list(SIZES), default=list(SIZES))
    parser.add_argument("--only", default="", metavar="REGEX", help="just the commands whose names match")
    parser.add_argument("--seed", type=int, default=secrets.randbelow(10**6))
    arguments = parser.parse_args()
    seconds = {}
    for size in arguments.sizes:
        with TemporaryDirectory() as folder:
            seconds[size] = measure(size, arguments.only, arguments.seed, Path(folder))
    if "usual" in seconds and "tenfold" in seconds:
        print("\nTen times the cohort takes so many times as long:")
        for name, wall_s in seconds["tenfold"].items():
            print(f"  {name:36}{wall_s / seconds['usual'][name]:8.1f}")


if __name__ == "__main__":
    main()

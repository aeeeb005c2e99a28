"""Time the analysis commands on every built-in study and real data set: python -m benchmarks.designs

Each is a whole process, with no cached result. Pictures are embedded once, by `synthesize`.
With --functions it times the public Python functions instead.
"""

import argparse
import json
import shutil
from collections import Counter
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.processes import ROOT, Cost, run_python
from benchmarks.rows import REAL

STUDIES = sorted(path.stem for path in ROOT.glob("experiment/study/builtin/*.yaml"))
COMMANDS = ("synthesize", "power", "simulate", "report", "fit", "fit --each", "ideal-gaze")


def source_of(name: str, scratch: Path) -> Path:
    """Where a real set is, or where `synthesize` puts a study's people."""
    return REAL / name.removeprefix("real/") if name.startswith("real/") else scratch / name


def afresh(scratch: Path, *arguments: object) -> Cost:
    """Run a module, with no earlier result to use."""
    for folder in (scratch / "out", scratch / "cache" / "results"):
        shutil.rmtree(folder, ignore_errors=True)
    return run_python("-m", *arguments, MOTGAZE_CACHE=scratch / "cache")


def seconds(name: str, command: str, participants: int, scratch: Path) -> float | None:
    """None for a command that needs a study, on real data."""
    source = source_of(name, scratch)
    out = scratch / "out" / "table.csv" if command in ("simulate", "ideal-gaze") else scratch / "out"
    arguments: list[object] = [source, "--out", out]
    if command in ("synthesize", "power"):
        if name not in STUDIES:
            return None
        made = ["--participants", participants, "--out", source]
        arguments = ["--study", name, *(made if command == "synthesize" else ["--out", out])]
    return afresh(scratch, "analysis", *command.split(), *arguments).wall_s


def show_commands(names: list[str], participants: int, scratch: Path) -> None:
    """A row for each source, and a column for each command."""
    print("| Data |", *(f"`{command}` |" for command in COMMANDS), "\n| --- |" + " --- |" * len(COMMANDS))
    for name in names:
        taken = (seconds(name, command, participants, scratch) for command in COMMANDS)
        print(f"| `{name}` |", *("|" if each is None else f"{each:.0f} |" for each in taken), flush=True)


def show_functions(names: list[str], participants: int, scratch: Path) -> None:
    """A line for each source, with its slowest function first."""
    for name in names:
        seconds(name, "synthesize", participants, scratch)
        output = afresh(scratch, "benchmarks.functions", source_of(name, scratch)).output
        taken = Counter(json.loads(output.splitlines()[-1])).most_common()
        print(f"{name}:", "; ".join(f"{function} {each_s:.1f}" for function, each_s in taken), flush=True)


def main() -> None:
    """Print the seconds."""
    every = STUDIES + sorted(f"real/{path.parent.name}" for path in REAL.glob("*/trials.*"))
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help=f"all, or some of {', '.join(every)}")
    parser.add_argument("--participants", type=int, default=20, metavar="N", help="simulated in each study")
    parser.add_argument("--functions", action="store_true", help="time the Python functions")
    given = parser.parse_args()
    if unknown := set(given.names) - set(every):
        parser.error(f"There is no {min(unknown)}. Choose from {', '.join(every)}.")
    run_python(ROOT / "benchmarks" / "warm_up.py")
    with TemporaryDirectory() as scratch:
        show = show_functions if given.functions else show_commands
        show(given.names or every, given.participants, Path(scratch))


if __name__ == "__main__":
    main()

"""Time the analysis commands on every built-in study and real data set: python -m benchmarks.designs

Each is a whole process, with no cached result. Pictures are embedded once, by `synthesize`.
"""

import argparse
import shutil
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.processes import ROOT, run_python
from benchmarks.rows import REAL

STUDIES = sorted(path.stem for path in ROOT.glob("experiment/study/builtin/*.yaml"))
COMMANDS = ("synthesize", "power", "simulate", "report", "fit", "fit --each", "ideal-gaze")


def seconds(name: str, command: str, participants: int, scratch: Path) -> float | None:
    """None for a command that needs a study, on real data."""
    source = REAL / name.removeprefix("real/") if name.startswith("real/") else scratch / name
    out = scratch / "out" / "table.csv" if command in ("simulate", "ideal-gaze") else scratch / "out"
    arguments: list[object] = [source, "--out", out]
    if command in ("synthesize", "power"):
        if name not in STUDIES:
            return None
        made = ["--participants", participants, "--out", source]
        arguments = ["--study", name, *(made if command == "synthesize" else ["--out", out])]
    for folder in (scratch / "out", scratch / "cache" / "results"):
        shutil.rmtree(folder, ignore_errors=True)
    return run_python("-m", "analysis", *command.split(), *arguments, MOTGAZE_CACHE=scratch / "cache").wall_s


def main() -> None:
    """Print a table of seconds."""
    every = STUDIES + sorted(f"real/{path.parent.name}" for path in REAL.glob("*/trials.*"))
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help=f"all, or some of {', '.join(every)}")
    parser.add_argument("--participants", type=int, default=20, metavar="N", help="simulated in each study")
    given = parser.parse_args()
    if unknown := set(given.names) - set(every):
        parser.error(f"There is no {min(unknown)}. Choose from {', '.join(every)}.")
    run_python(ROOT / "benchmarks" / "warm_up.py")
    print("| Data |", *(f"`{command}` |" for command in COMMANDS), "\n| --- |" + " --- |" * len(COMMANDS))
    with TemporaryDirectory() as scratch:
        for name in given.names or every:
            taken = (seconds(name, command, given.participants, Path(scratch)) for command in COMMANDS)
            print(f"| `{name}` |", *("|" if each is None else f"{each:.0f} |" for each in taken), flush=True)


if __name__ == "__main__":
    main()

"""The analysis commands: `python -m analysis`, or `mot-analysis` once installed."""

import atexit
import gc
import io
import os
import sys

import typer

from analysis.commands.benchmark import benchmark
from analysis.commands.events import events
from analysis.commands.exchange import export, import_, init_map, plot_trial
from analysis.commands.fit import fit
from analysis.commands.ideal_gaze import ideal_gaze
from analysis.commands.power import power
from analysis.commands.replay import replay
from analysis.commands.report import report
from analysis.commands.simulate import simulate
from analysis.commands.synthesize import synthesize
from analysis.errors import AnalysisError
from calibration.errors import CalibrationError
from experiment.record.errors import RecordError
from experiment.study.errors import StudyError
from model.errors import ModelError
from stimuli.errors import StimulusError

app = typer.Typer(
    help="Simulate, fit and report on multiple object tracking with each person's gaze.",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,  # Its boxes show a type beside each flag, as if it took a value.
    pretty_exceptions_enable=False,
)
for command in (
    report,
    simulate,
    fit,
    benchmark,
    power,
    synthesize,
    events,
    replay,
    export,
    init_map,
    plot_trial,
):
    app.command(short_help=command.__doc__)(command)
app.command("ideal-gaze", short_help=ideal_gaze.__doc__)(ideal_gaze)
app.command("import")(import_)


def main() -> None:
    """Run a command. A fault in its input ends it with the message alone."""
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # Our own threads fill the cores.
    sys.setswitchinterval(0.0002)  # They need the GIL only briefly, and must not wait 5 ms for it.
    os.environ.setdefault("PYDANTIC_DISABLE_PLUGINS", "1")  # It would search every installed package.
    gc.set_threshold(3_000_000)  # Sweeps for cycles through fresh imports cost a tenth of a short run.
    atexit.register(gc.freeze)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")  # A Windows log cannot spell every id or symbol.
    try:
        app()
    except (AnalysisError, CalibrationError, ModelError, RecordError, StimulusError, StudyError) as error:
        sys.exit(str(error))
    except MemoryError:
        sys.exit("This computer has too little memory for that. Take fewer runs or participants at a time.")
    except OSError as error:
        sys.exit(f"{error}\nCheck the path, your access to it, and the space on the disk.")

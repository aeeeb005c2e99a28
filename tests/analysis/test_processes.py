import ctypes
import os
import signal
import subprocess
import sys
import tempfile
import time
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import psutil
import pytest

from analysis.running import processes
from analysis.running.parallel import as_finished
from analysis.running.processes import Helpers, share_out
from analysis.sources import load_cohort
from analysis.synthesis import synthesize, synthetic_cohort
from experiment.study.schema import load_study
from model.observers import draw_observers
from tests.small import SMALL
from tests.waiting import until


@pytest.fixture(autouse=True)
def one_helper(monkeypatch):
    monkeypatch.setattr(processes, "available_cores", lambda: 2)


def shared_with_a_helper(tmp_path, in_helper):
    """Two parts. This process holds on to the last until the helper has taken the other."""
    main, sign = os.getpid(), tmp_path / "taken"

    def work(part):
        if os.getpid() != main:
            sign.touch()
            return in_helper(part)
        until(sign.exists)
        return "here", part

    with Helpers() as helpers:
        helpers.prepare("math")
        assert share_out(abs, [-1, -2], "An earlier job") == [1, 2]
        return share_out(work, ["a", "b"], "Testing")


def test_results_keep_their_order_whatever_the_work_prints(tmp_path):
    assert shared_with_a_helper(tmp_path, lambda part: print("noise") or ("there", part)) == [
        ("there", "a"),
        ("here", "b"),
    ]


def test_an_error_that_only_a_helper_meets_does_not_end_the_job(tmp_path):
    def fail(part):
        raise MemoryError

    assert shared_with_a_helper(tmp_path, fail) == [("here", "a"), ("here", "b")]


def test_a_helper_leaves_no_temporary_file(tmp_path):
    left, _ = shared_with_a_helper(tmp_path, lambda part: tempfile.mkdtemp())
    assert not Path(left).exists()


def test_a_part_that_cannot_be_copied_is_done_here_and_the_others_are_still_lent(tmp_path, monkeypatch):
    monkeypatch.setattr(processes, "_FEEDERS", 1)  # Two would race for the helper, in no fixed order.
    main, sign = os.getpid(), tmp_path / "taken"

    def work(part):
        if os.getpid() != main:
            sign.touch()
        until(sign.exists)
        return os.getpid() == main

    with Helpers() as helpers:
        helpers.prepare("math")
        assert share_out(work, [ctypes.pointer(ctypes.c_int(2)), "lent", "kept"], "Testing")[:2] == [
            True,
            False,
        ]


def test_the_parts_of_jobs_that_overlap_each_get_their_own_work():
    def slowly(sign, part):
        time.sleep(0.005)
        return sign * part, os.getpid()

    parts, helped = [np.arange(size) for size in (200_000, 3, 50_000, 1) * 5], False
    with Helpers() as helpers:
        helpers.prepare("numpy")
        for _ in range(600):
            jobs = {sign: helpers.share(partial(slowly, sign), parts)[1] for sign in (1, -1)}
            for sign in (-1, 1):
                found = dict(jobs[sign])
                assert all(np.array_equal(found[k][0], sign * part) for k, part in enumerate(parts))
                helped |= any(pid != os.getpid() for _, pid in found.values())
            if helped:
                break
    assert helped


def test_work_that_cannot_be_copied_is_done_here():
    pointer = ctypes.pointer(ctypes.c_int(2))  # Pickling this raises a ValueError.
    with Helpers() as helpers:
        helpers.prepare("math")
        assert share_out(lambda part: part * pointer[0], [1, 2], "Testing") == [2, 4]


def test_a_simulated_session_can_be_begun_twice(tmp_path, monkeypatch):
    monkeypatch.setattr("analysis.synthesis.share_out", lambda work, parts, _: list(map(work, parts * 2)))
    synthesize(SMALL, 1, tmp_path)
    cohort = load_cohort(tmp_path)
    assert (len(cohort.trials), cohort.notices) == (len(cohort.scenes), ())


def test_the_part_of_a_helper_that_dies_is_done_here(tmp_path):
    assert shared_with_a_helper(tmp_path, lambda part: os._exit(1)) == [("here", "a"), ("here", "b")]


def test_a_short_job_starts_no_helper_and_none_outlives_its_job(tmp_path):
    before = set(psutil.Process().children())
    with Helpers():
        assert not any(share_out(lambda _: set(psutil.Process().children()) - before, range(5), "Testing"))
    assert not psutil.pid_exists(shared_with_a_helper(tmp_path, lambda part: os.getpid())[0])


SCRIPT = """
import os, signal, sys, tempfile, time
from analysis.running import processes
signal.signal(signal.SIGINT, signal.default_int_handler)  # Tests started with & inherit a deaf one.
sys.path.insert(0, "")  # As in a notebook.
processes.available_cores, processes.WORTH_S, main = lambda: 2, 0, os.getpid()
print("begun", flush=True)
def work(part):
    if os.getpid() != main:
        tempfile.mkstemp()
        open(f"{os.getpid()}.helper", "w").close()
    time.sleep(600 * bool(part))
try:
    processes.share_out(work, range(9), "Testing")
except KeyboardInterrupt:
    print("stopped")
"""


@pytest.mark.skipif(os.name != "posix", reason="sends signals as a POSIX terminal does")
@pytest.mark.parametrize("ending", ["Ctrl-C", "killed", "SIGTERM"])
def test_a_plain_script_runs_once_imports_nothing_from_the_current_folder_and_ends_whole(tmp_path, ending):
    for folder in (data := tmp_path / "data", temporary := tmp_path / "temporary"):
        folder.mkdir()
    for name in ("pickle", "random", "cloudpickle", "loky", "multiprocessing", "psutil"):
        (data / f"{name}.py").write_text("open('ran', 'w')", encoding="utf-8")
    (script := tmp_path / "script.py").write_text(SCRIPT, encoding="utf-8")
    env = os.environ | {"TMPDIR": str(temporary), "PYTHONPATH": str(Path(processes.__file__).parents[2])}
    streams = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen([sys.executable, script], cwd=data, env=env, process_group=0, **streams) as run:
        while not (signs := list(data.glob("*.helper"))):
            assert run.poll() is None, run.stderr.read()
            time.sleep(0.05)
        helper = psutil.Process(int(signs[0].stem))
        if ending == "killed":
            run.kill()
        else:
            os.killpg(run.pid, getattr(signal, ending, signal.SIGINT))
        said = run.communicate(timeout=60)
    assert not helper.is_running() or helper.status() == psutil.STATUS_ZOMBIE
    assert not (data / "ran").exists()
    assert not list(temporary.iterdir())
    assert said == ("begun\n" + "stopped\n" * (ending == "Ctrl-C"), "")


def test_a_cohort_is_the_same_from_helpers_with_its_own_scenes_and_notices(tmp_path, monkeypatch):
    (file := tmp_path / "study.yaml").write_text(
        "design: {load: 2, duration_s: 1, scenes_per_condition: 3,\n"
        "  speed_deg_s: {adapt: quest, accuracy: 0.8}}\nprocedure: {blocks: 1}",
        encoding="utf-8",
    )
    study, observers = load_study(file), draw_observers(2, "gaze", 0)

    def cohorts(folder):
        synthesize(study, 2, folder)
        next(folder.glob("sessions/*sim002/trials/0002.gaze.parquet")).write_bytes(b"cut")
        return load_cohort(folder), synthetic_cohort(study, observers)

    def by_the_helper_alone(helpers, work, parts):
        return len(parts), enumerate([future.result() for future in map(helpers._lender(work), parts)])

    with Helpers(0):
        alone = cohorts(tmp_path / "alone")
    monkeypatch.setattr(Helpers, "share", by_the_helper_alone)
    with Helpers():
        helped = cohorts(tmp_path / "helped")
    assert sum("has no live gaze" in notice for notice in helped[0].notices) == 1
    for one, other in zip(alone, helped, strict=True):
        pd.testing.assert_frame_equal(one.trials, other.trials)
        assert set(other.trials["scene"]) <= other.scenes.keys() == one.scenes.keys()
        np.testing.assert_equal(*([gaze and gaze.xy_deg for gaze in each.gaze] for each in (one, other)))


def test_a_helper_ends_an_earlier_job_before_it_takes_a_later_one(tmp_path, monkeypatch):
    monkeypatch.setattr(processes, "_FEEDERS", 1)  # Two would race for the helper, in no fixed order.
    log, go = tmp_path / "log", tmp_path / "go"

    def work(part):
        until(go.exists)
        with log.open("a") as file:
            file.write(part)

    with Helpers() as helpers:
        helpers.prepare("math")
        jobs = [helpers.share(work, "aaaaaa"), helpers.share(work, "bb")]
        go.touch()
        until(lambda: log.exists() and len(log.read_text()) == sum(count for count, _ in jobs))
    assert log.read_text() == "aaaaaabb"


def test_an_error_in_this_process_s_other_work_takes_back_the_parts(tmp_path):
    def work(path):
        until((tmp_path / "go").exists)
        path.touch()

    with Helpers() as helpers:
        helpers.prepare("math")
        with pytest.raises(ZeroDivisionError):
            list(as_finished(work, [tmp_path / f"{n}.done" for n in range(9)], None, True, lambda: 1 / 0))
        (tmp_path / "go").touch()
        helpers._lender(abs)(0).result()
    assert len(list(tmp_path.glob("*.done"))) <= 1


def test_a_helper_begins_a_job_while_this_process_does_other_work(tmp_path):
    main, begun, go = os.getpid(), tmp_path / "begun", tmp_path / "go"

    def work(part):
        begun.touch()
        until(go.exists)
        return os.getpid() == main

    def meanwhile():
        until(begun.exists)
        assert share_out(lambda _: os.getpid(), range(5), "Testing") == [main] * 5
        go.touch()

    with Helpers() as helpers:
        helpers.prepare("math")
        done_here = dict(as_finished(work, range(6), in_python=True, meanwhile=meanwhile))
    assert sorted(done_here) == list(range(6))
    assert not all(done_here.values())


def test_a_job_uses_the_helper_that_was_started_after_it_began(tmp_path):
    main, sign = os.getpid(), tmp_path / "taken"

    def work(part):
        if os.getpid() != main:
            sign.touch()
        elif part:
            until(sign.exists)

    with Helpers() as helpers:
        assert len(list(as_finished(work, range(3), None, True, partial(helpers.prepare, "math")))) == 3
    assert sign.exists()


def test_neither_a_part_nor_its_result_is_left_on_the_disk(tmp_path):
    def fail(part):
        raise MemoryError

    with Helpers() as helpers:
        for work in (lambda _: tempfile.gettempdir(), fail):
            helpers._lender(work)("gaze").exception()
        folder = Path(helpers._lender(lambda _: tempfile.gettempdir())(0).result())
        until(lambda: not list(folder.iterdir()))


def test_no_part_is_done_twice_while_no_helper_fails(tmp_path):
    def work(path):
        with path.open("a") as file:
            file.write(f"{os.getpid()}\n")
        time.sleep(0.03)

    helped = 0
    with Helpers() as helpers:
        helpers.prepare("math")
        for job in range(600):
            share_out(work, paths := [tmp_path / f"{job} {part}" for part in range(3 + job % 2)], "Testing")
            helped += any(path.read_text().split() != [str(os.getpid())] for path in paths)
            if helped == 8:
                break
    assert helped == 8
    assert {len(path.read_text().split()) for path in tmp_path.glob("* *")} == {1}

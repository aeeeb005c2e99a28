import ctypes
import os
import tempfile
import time
from collections import deque
from pathlib import Path

import numpy as np
import pandas as pd
import psutil
import pytest

from analysis.running import processes
from analysis.running.processes import Helpers, share_out
from analysis.sources import load_cohort
from analysis.synthesis import synthesize, synthetic_cohort
from experiment.study.schema import load_study
from model.observers import draw_observers
from tests.small import SMALL


@pytest.fixture(autouse=True)
def one_helper(monkeypatch):
    monkeypatch.setattr(processes, "MAX_HELPERS", 1)
    monkeypatch.setattr(processes, "available_cores", lambda: 2)


def shared_with_a_helper(tmp_path, in_helper):
    """Two parts. This process holds on to its first until the helper has taken the other."""
    main, sign = os.getpid(), tmp_path / "taken"

    def work(part):
        if os.getpid() != main:
            sign.touch()
            return in_helper(part)
        for _ in range(6000):
            if sign.exists():
                break
            time.sleep(0.01)
        return "here", part

    with Helpers() as helpers:
        helpers.prepare("math")
        assert share_out(abs, [-1, -2], "An earlier job") == [1, 2]
        return share_out(work, ["a", "b"], "Testing")


def test_results_keep_their_order_whatever_the_work_prints(tmp_path):
    assert shared_with_a_helper(tmp_path, lambda part: print("noise") or ("there", part)) == [
        ("here", "a"),
        ("there", "b"),
    ]


def test_an_error_that_only_a_helper_meets_does_not_end_the_job(tmp_path):
    def fail(part):
        raise MemoryError

    assert shared_with_a_helper(tmp_path, fail) == [("here", "a"), ("here", "b")]


def test_a_helper_leaves_no_temporary_file(tmp_path):
    _, left = shared_with_a_helper(tmp_path, lambda part: tempfile.mkdtemp())
    assert not Path(left).exists()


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


def test_a_helper_runs_no_file_from_the_current_folder(tmp_path, monkeypatch):
    for name in ("pickle", "random", "cloudpickle"):
        (tmp_path / f"{name}.py").write_text("open('ran', 'w')", encoding="utf-8")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("sys.path", [entry for entry in processes.sys.path if entry not in ("", ".")])
    assert shared_with_a_helper(tmp_path, lambda part: ("there", part))[1] == ("there", "b")
    assert not (tmp_path / "ran").exists()


def test_a_short_job_starts_no_helper_and_none_outlives_its_job():
    before = set(psutil.Process().children())
    assert not any(share_out(lambda _: set(psutil.Process().children()) - before, range(5), "Testing"))
    with Helpers() as helpers:
        helpers.prepare("math")
        [helper] = set(psutil.Process().children()) - before
    assert psutil.wait_procs([helper], timeout=10)[0] == [helper]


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
        helpers._offer(job := processes._Job(deque(enumerate(parts))), "work", work)
        with helpers._changed:
            assert helpers._changed.wait_for(lambda: len(job.answers) == len(parts), timeout=120)
        return len(parts), iter(job.answers)

    alone = cohorts(tmp_path / "alone")
    monkeypatch.setattr(Helpers, "share", by_the_helper_alone)
    helped = cohorts(tmp_path / "helped")
    assert sum("has no live gaze" in notice for notice in helped[0].notices) == 1
    for one, other in zip(alone, helped, strict=True):
        pd.testing.assert_frame_equal(one.trials, other.trials)
        assert set(other.trials["scene"]) <= other.scenes.keys() == one.scenes.keys()
        np.testing.assert_equal(*([gaze and gaze.xy_deg for gaze in each.gaze] for each in (one, other)))

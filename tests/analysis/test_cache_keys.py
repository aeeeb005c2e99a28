import functools
import importlib.util
import shutil
from pathlib import Path

import numpy as np
import pytest

from analysis.running import cache, scene_job
from analysis.simulation import simulate
from analysis.synthesis import synthetic_cohort
from model import SerialModel, Stimulus, compilation
from model.observers import draw_observers
from model.sources import source_hash
from stimuli.cache import kept_results
from tests.small import SMALL


def test_the_hash_covers_code_and_templates_whatever_their_line_ends(tmp_path):
    def after(name, text):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_bytes(text)
        return source_hash(tmp_path)

    first = after("__init__.py", b"x = 1\n")
    assert first == after("data/sessions/log.jsonl", b"?")
    assert (
        first
        == after("__init__.py", b"x = 1\r\n")
        == after("__pycache__/a.pyc", b"?")
        == after(".a.swp", b"?")
    )
    assert (
        len(
            {
                first,
                after("__init__.py", b"x = 2\n"),
                after("pages/a.html", b"a"),
                after("pages/a.html", b"b"),
            }
        )
        == 4
    )


def test_a_key_changes_with_the_code_the_function_and_its_arguments(monkeypatch):
    keys = [cache.fingerprint(functools.partial(*call)) for call in [(abs, 1), (abs, 2), (str, 1)]]
    assert cache.fingerprint(functools.partial(abs, 1)) == keys[0]
    monkeypatch.setattr(cache, "_SOURCE_HASH", "edited")
    assert len({*keys, cache.fingerprint(functools.partial(abs, 1))}) == 4


def test_a_users_own_class_of_model_is_never_cached_since_an_edit_would_not_show():
    class Mine(SerialModel):
        pass

    assert cache.fingerprint(SerialModel()) is not None
    assert cache.fingerprint(Mine()) is None


@pytest.mark.parametrize(
    ("edited", "matters"),
    [("occlusion/position.py", True), ("assignment.py", True), ("discs/kernel.py", False)],
)
def test_a_kernel_is_compiled_again_for_its_own_folder_and_the_shared_steps(tmp_path, edited, matters):
    ours = Path(compilation.__file__).parent
    copy = shutil.copytree(ours, tmp_path / "model", ignore=shutil.ignore_patterns("__pycache__"))

    def module(path):
        spec = importlib.util.spec_from_file_location(path.stem, path)
        spec.loader.exec_module(made := importlib.util.module_from_spec(spec))
        return made

    def name():
        return module(copy / "compilation.py").kernel(module(copy / "occlusion/mine.py").step).__qualname__

    (copy / "occlusion/mine.py").write_text("def step(): ...", encoding="utf-8")
    before = name()
    (copy / edited).write_text("", encoding="utf-8")
    assert (name() != before) == matters


@pytest.mark.parametrize(
    ("model", "runs", "kept"), [("paper", 99, False), ("paper", 100, True), ("vul", 2, True)]
)
def test_a_small_simulation_of_a_quick_model_gets_no_file(tmp_path, monkeypatch, model, runs, kept):
    cohort = synthetic_cohort(SMALL, draw_observers(1, "gaze", 0))
    monkeypatch.setenv("MOTGAZE_CACHE", str(tmp_path))
    monkeypatch.setattr(scene_job, "LEAST_RUNS_KEPT", 100)
    simulate(cohort, model=model, runs=runs)
    assert len(kept_results(tmp_path)) == len(cohort.scenes) * kept


def test_a_stimulus_whose_array_is_changed_after_a_fit_gets_another_key():
    stimulus = Stimulus(np.arange(2.0), np.zeros((2, 2, 2)), np.array([True, False]))
    with cache.unchanging_stimuli():
        during = cache.fingerprint(stimulus)
    assert cache.fingerprint(stimulus) == during
    stimulus.xy_deg[1] = 1
    assert cache.fingerprint(stimulus) != during

import os
from pathlib import Path

import pytest
from hypothesis import settings

os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # As the commands do, before NumPy is imported.

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def shared():
    """The folder of other people's recordings and tables, beside the checkout."""
    folder = Path(__file__).resolve().parents[2] / "shared"
    if not folder.is_dir():
        pytest.skip("needs real data in ../shared, which is not part of this project")
    return folder


@pytest.fixture(scope="session", autouse=True)
def private_user_folders(tmp_path_factory):
    """Keep tests out of the user's own cache and settings."""
    os.environ["MOTGAZE_CACHE"] = str(tmp_path_factory.mktemp("cache"))
    os.environ["XDG_CONFIG_HOME"] = str(tmp_path_factory.mktemp("config"))
    os.environ["XDG_STATE_HOME"] = str(tmp_path_factory.mktemp("logs"))


@pytest.fixture(scope="session", autouse=True)
def helper_processes():
    """All tests share one helper, which starts with the first that needs it."""
    from analysis.running.processes import Helpers

    with Helpers(1):
        yield


@pytest.fixture(scope="session", autouse=True)
def caching_everything():
    """Also the simulations that are too small to be worth it, as those of the tests are."""
    from analysis.running import scene_job

    scene_job.LEAST_RUNS_KEPT = 0


@pytest.fixture
def no_helpers():
    """For a test whose patches must reach every part of a job."""
    from analysis.running.processes import Helpers

    with Helpers(0):
        yield

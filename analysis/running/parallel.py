"""Run the independent parts of a job on all local cores, or on a Dask cluster."""

import logging
import platform
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, CancelledError, Future, ThreadPoolExecutor, wait
from contextlib import contextmanager
from functools import partial
from itertools import chain, islice
from typing import TypeVar

from analysis.errors import AnalysisError
from analysis.running import cache
from analysis.running.cache import Arrays
from analysis.running.processes import Meanwhile, current_helpers
from model.cores import available_cores
from stimuli.progress import progress

Part = TypeVar("Part")
Result = TypeVar("Result")
Submit = Callable[..., Future]


def run_parts(
    work: Callable[[Part], Arrays],
    parts: Sequence[Part],
    description: str,
    scheduler: str | None = None,
    *,
    in_python: bool = False,
    cached: bool = True,
) -> list[Arrays]:
    """`work` on each part, in order. Each result is cached as it ends, so an interrupted job loses little.

    `work` is a module's function, or a `functools.partial` of one, and depends on its arguments alone.
    """
    job = cache.fingerprint(work) if cached else None
    keys = [job and cache.fingerprint(job, part) for part in parts]
    results = {index: found for index, key in enumerate(keys) if (found := cache.load(key)) is not None}
    unfinished = [index for index in range(len(parts)) if index not in results]
    finishing = as_finished(work, (parts[index] for index in unfinished), scheduler, in_python)
    for position, result in progress(finishing, description, len(unfinished)):
        results[unfinished[position]] = result
        cache.store(keys[unfinished[position]], result)
    return [results[index] for index in range(len(parts))]


def as_finished(
    work: Callable[[Part], Result],
    parts: Iterable[Part],
    scheduler: str | None = None,
    in_python: bool = False,
    meanwhile: Meanwhile = None,
) -> Iterator[tuple[int, Result]]:
    """Each part's position and result, as it ends. For threads, parts are made just in time.

    Locally these are threads, so `work` should spend its time in compiled code that frees the GIL. A
    user's file may keep state, so threads would have to queue for it. It gets processes instead, as does
    work that spends its time `in_python`.

    `meanwhile` is called first. It overlaps with the parts only where helper processes are running.
    """
    parts = iter(parts)
    parts = chain(first := list(islice(parts, 1)), parts)
    if not scheduler and (in_python or any(model.code for model in cache.models_in(work, first))):
        with current_helpers() as helpers:
            yield from helpers.share(work, parts, meanwhile)[1]
        return
    if meanwhile:
        meanwhile()
    waiting = enumerate(parts)
    running: dict[Future[Result], int] = {}
    with _cluster(scheduler) if scheduler else _threads() as (submit, in_flight):
        while True:
            for position, part in islice(waiting, in_flight - len(running)):
                running[submit(work, part)] = position
            if not running:
                return
            for future in wait(running, return_when=FIRST_COMPLETED).done:
                yield running.pop(future), future.result()


@contextmanager
def _threads() -> Iterator[tuple[Submit, int]]:
    cores = available_cores()
    pool = ThreadPoolExecutor(cores)
    try:
        yield pool.submit, 2 * cores
    finally:
        pool.shutdown(cancel_futures=True)


@contextmanager
def _cluster(address: str) -> Iterator[tuple[Submit, int]]:
    try:
        from distributed import Client, KilledWorker
        from distributed.client import ClosedClientError
    except ImportError:
        raise AnalysisError(
            '--scheduler needs Dask. In the checkout, run: pip install ".[cluster]"'
        ) from None
    try:
        client = Client(address, timeout=10, set_as_default=False)
    except (OSError, ValueError) as error:
        raise AnalysisError(
            f"{address}: no Dask scheduler answers ({error}). Start `dask scheduler`, and give the address "
            "it prints."
        ) from None
    again = "Finished parts are kept: run the same command again"
    with client:
        if not client.nthreads():
            print(f"Waiting for a worker to join {address} ...", file=sys.stderr, flush=True)
            client.wait_for_workers(1)
        for worker, answer in client.run(cache.code_version, on_error="return").items():
            # A worker that has just died answers with an OSError, and the scheduler will do without it.
            if isinstance(answer, Exception) and not isinstance(answer, OSError):
                raise AnalysisError(f"Worker {worker} cannot run motgaze ({answer}). Install it there.")
        submit = partial(client.get_executor(pure=False).submit, _on_worker, cache.code_version())
        try:
            # Workers may join later, as under Slurm, so keep the scheduler's queue long.
            yield submit, max(256, 4 * sum(client.nthreads().values()))
        except KilledWorker:
            raise AnalysisError(
                f"{address}: several workers died on one part, perhaps for lack of memory. {again}."
            ) from None
        except (CancelledError, ClosedClientError):
            # Closing cuts short the client's attempt to reconnect, which it would log with a traceback.
            logging.getLogger("distributed.client").setLevel(logging.CRITICAL)
            raise AnalysisError(f"{address}: the scheduler is gone. {again}, once it is back.") from None


def _on_worker(version: str, work: Callable[[Part], Result], part: Part) -> Result:
    """Each part checks its worker, since one that joins late could otherwise fill the cache with errors."""
    if version != cache.code_version():
        raise AnalysisError(
            f"A worker on {platform.node()} has other versions of motgaze, NumPy, SciPy or Numba. "
            "Install the same there, and restart it."
        )
    return work(part)

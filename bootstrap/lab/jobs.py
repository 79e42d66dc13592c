"""Running independent jobs: in this process, on several cores, or on a Dask cluster."""

import gc
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor, as_completed
from contextlib import contextmanager

from joblib import Parallel, cpu_count, delayed, parallel_config
from rich.console import Console
from rich.progress import MofNCompleteColumn, Progress, TimeElapsedColumn
from threadpoolctl import threadpool_limits

from peer.errors import InputError

PATIENCE = 10  # seconds for a scheduler to answer, and then to have a worker


def run[T](
    jobs: Sequence[Callable[[], T]], label: str, cores: int | None, scheduler: str | None
) -> list[T]:
    """The jobs' results, in order. With no number of cores, all are used."""
    with _on_dask(scheduler) if scheduler else _on_cores(min(cores or cpu_count(), len(jobs))):
        parallel = Parallel(return_as="generator", batch_size=1, pre_dispatch="all")
        return list(track(parallel(delayed(tuned)(job) for job in jobs), label, len(jobs)))


def apart[T](jobs: Sequence[Callable[[], T]], cores: int | None) -> list[T]:
    """The same, with a new process for each job, so that its peak memory is its own."""
    with ProcessPoolExecutor(cores, max_tasks_per_child=1) as pool:
        futures = [pool.submit(tuned, job) for job in jobs]
        try:
            for future in track(as_completed(futures), "Simulations", len(futures)):
                future.result()  # a failure ends all at once
        finally:
            pool.shutdown(cancel_futures=True)
    return [future.result() for future in futures]


def tuned[T](job: Callable[[], T]) -> T:
    """One BLAS thread keeps sums repeatable. Collecting seldom spares scans of a huge heap."""
    usual = gc.get_threshold()
    gc.set_threshold(100_000, 50, 100)
    try:
        with threadpool_limits(1):
            return job()
    finally:
        gc.set_threshold(*usual)
        gc.collect()  # a swarm is full of reference cycles


def track[T](steps: Iterable[T], label: str, total: int | None = None) -> Iterator[T]:
    """The steps, with a progress bar on stderr if that is a terminal."""
    console = Console(stderr=True)
    columns = *Progress.get_default_columns()[:2], MofNCompleteColumn(), TimeElapsedColumn()
    with Progress(
        *columns, console=console, transient=True, disable=not console.is_terminal
    ) as bar:
        yield from bar.track(steps, total, description=label)


@contextmanager
def _on_cores(cores: int) -> Iterator[None]:
    with parallel_config("loky", n_jobs=cores, max_nbytes=None):
        yield


@contextmanager
def _on_dask(scheduler: str) -> Iterator[None]:
    try:
        from distributed import Client
    except ImportError as error:
        raise InputError("--scheduler needs Dask: install the extra, swarmix[dask].") from error
    try:
        client = Client(scheduler, timeout=PATIENCE)  # type: ignore[no-untyped-call]
    except (OSError, ValueError) as error:
        raise InputError(f"Cannot reach a Dask scheduler at {scheduler}: {error}") from error
    with client:
        try:
            client.wait_for_workers(1, PATIENCE)
        except TimeoutError as error:
            raise InputError(f"The Dask scheduler at {scheduler} has no workers.") from error
        with parallel_config("dask", n_jobs=-1):
            yield

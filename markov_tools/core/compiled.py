"""Sequential loops, written once and run by Python or by numba."""

from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from functools import cached_property, update_wrapper
from pathlib import Path
from types import FunctionType
from typing import Any

import numpy as np

# About as many loop passes as Python gets through while numba loads or compiles; and, once it has
# loaded, while it reads a loop's machine code from the disk.
_WORTH_COMPILING, _WORTH_READING = 400_000, 5_000
index = np.uint64  # An index that cannot be negative needs no test, so its loop can run in SIMD.
_job: ContextVar[tuple[Counter["kernel"], int]] = ContextVar("job")


@contextmanager
def separate_job(threshold: int = _WORTH_COMPILING) -> Iterator[None]:
    """Meanwhile, compile a loop only if its work in this block reaches the threshold.

    Otherwise, of many small jobs that someone waits for, one would pay for all the others.
    """
    token = _job.set((Counter(), threshold))
    try:
        yield
    finally:
        _job.reset(token)


class kernel:
    """Decorate a loop so that small jobs never wait for the compiler.

    Call it with ``work=``, a rough count of its inner passes. It runs as plain Python until the
    work adds up to the cost of loading numba, and as machine code, cached on disk, from then on.
    Both give the same result. A call without ``work`` is always compiled.
    """

    _numba_is_loaded = False

    def __init__(self, loop: Callable[..., Any]) -> None:
        update_wrapper(self, loop)
        self._loop = loop
        self._compiled: Callable[..., Any] | None = None
        self._work_done = 0

    def __call__(self, *arguments: Any, work: int = _WORTH_COMPILING) -> Any:
        if self._compiled is None:
            if not self._pays(work):
                with np.errstate(all="ignore"):  # Machine code overflows in silence too.
                    return self._loop(*arguments)
            self._compiled, kernel._numba_is_loaded = self._machine_code, True
        return self._compiled(*arguments)

    def _pays(self, work: int) -> bool:
        if job := _job.get(None):
            work_done, threshold = job
            done = work_done[self] = work_done[self] + work
        else:
            done = self._work_done = self._work_done + work
            threshold = _WORTH_COMPILING
        readable = done >= _WORTH_READING and self._numba_is_loaded and self._stored
        return readable or done >= threshold

    @cached_property
    def _stored(self) -> bool:
        folder = self._machine_code.stats.cache_path
        return bool(folder) and any(Path(folder).glob(f"*.{self._loop.__name__}-*.nbi"))

    @cached_property
    def _machine_code(self) -> Any:
        """The loop in numba's hands, which compiles it when it is first called."""
        import numba

        for helper in list(self._loop.__globals__.values()):  # A loop may call its neighbours.
            if isinstance(helper, FunctionType) and helper.__module__ == self._loop.__module__:
                numba.extending.register_jitable(error_model="numpy")(helper)
        compiled = numba.njit(nogil=True, error_model="numpy")(self._loop)
        with suppress(RuntimeError):  # With no folder to write to, each run compiles anew.
            compiled.enable_caching()
        return compiled

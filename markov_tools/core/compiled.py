"""Sequential loops, written once and run by Python or by numba."""

from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from functools import update_wrapper
from types import FunctionType
from typing import Any

import numpy as np

# About as many loop passes as Python gets through while numba loads. A further loop loads quickly,
# but takes seconds to compile the first time.
_WORTH_COMPILING = 400_000
_WORTH_COMPILING_ANOTHER = 100_000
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

    _threshold = _WORTH_COMPILING

    def __init__(self, loop: Callable[..., Any]) -> None:
        update_wrapper(self, loop)
        self._loop = loop
        self._compiled: Callable[..., Any] | None = None
        self._work_done = 0

    def _pays(self, work: int) -> bool:
        if job := _job.get(None):
            work_done, threshold = job
            work_done[self] += work
            return work_done[self] >= threshold
        self._work_done += work
        return self._work_done >= kernel._threshold

    def __call__(self, *arguments: Any, work: int = _WORTH_COMPILING) -> Any:
        if self._compiled is None:
            if not self._pays(work):
                with np.errstate(all="ignore"):  # Machine code overflows in silence too.
                    return self._loop(*arguments)
            import numba

            for helper in list(self._loop.__globals__.values()):  # A loop may call its neighbours.
                if isinstance(helper, FunctionType) and helper.__module__ == self._loop.__module__:
                    numba.extending.register_jitable(error_model="numpy")(helper)
            kernel._threshold = _WORTH_COMPILING_ANOTHER
            compiled = numba.njit(nogil=True, error_model="numpy")(self._loop)
            with suppress(RuntimeError):  # With no folder to write to, each run compiles anew.
                compiled.enable_caching()
            self._compiled = compiled
        return self._compiled(*arguments)

import numpy as np
from numba.core.caching import CacheImpl

from markov_tools.core.compiled import kernel


def total(values):
    return values.sum()


def test_a_loop_runs_where_no_cache_can_be_written(monkeypatch):
    monkeypatch.setattr(CacheImpl, "_locator_classes", [])
    loop = kernel(total)
    assert loop(np.arange(5)) == 10
    assert loop._compiled.stats.cache_path is None


def test_a_small_job_uses_machine_code_only_if_that_is_on_the_disk(nothing_compiled):
    first, later = kernel(total), kernel(total)
    assert first(np.arange(5), work=100_000) == 10 and first._compiled is None
    assert first(np.arange(5)) == 10
    assert later(np.arange(5), work=100_000) == 10 and later._compiled.stats.cache_hits

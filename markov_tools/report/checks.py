"""The tests in a report: of the Markov property and its failures, of groups, and for a current."""

from dataclasses import replace
from typing import Any

import numpy as np

from markov_tools.core.errors import MarkovError
from markov_tools.core.paths import Coded
from markov_tools.inference.balance import detailed_balance_test
from markov_tools.inference.dwell import dwell_times
from markov_tools.inference.entropy import estimate_entropy_production
from markov_tools.inference.groups import compare
from markov_tools.inference.homogeneity import homogeneity_test
from markov_tools.inference.lags import implied_timescales
from markov_tools.inference.memory import markov_test
from markov_tools.inference.order import select_order
from markov_tools.inference.subjects import subjects_test
from markov_tools.report.findings import Findings
from markov_tools.report.properties import afford
from markov_tools.report.wording import singular

MOST_STATES_FOR_CAUSES = 500
WHY_UNTESTED = {
    "hidden": "Not tested: the hidden path is inferred from the fitted chain itself.",
    "visits": "Not tested: visits do not show the order of the changes between them.",
    "counts": "Not tested: a table has lost the order of its steps.",
    "matrix": "Not tested: a matrix does not say how many steps it rests on.",
}


def check_model(found: Findings) -> None:
    """Test the Markov property, look for the causes if it fails, and compare the groups."""
    fit, lag, seed = found.fit, found.asked.lag, found.asked.seed
    data = fit.data if fit.paths is None else fit.paths.restrict(found.states)
    if found.groups is not None:
        with found.part("comparison"):
            names = ("absorbing", "exact", "allowed") if found.continuous else ("absorbing", "lag")
            options = {name: fit.options[name] for name in names if fit.options.get(name)}
            found.comparison = compare(data, found.groups, seed=seed, **options)
    if fit.kind in WHY_UNTESTED:
        found.unavailable["markov"] = WHY_UNTESTED[fit.kind]
        return
    with found.part("markov"):
        found.markov = markov_test(data, lag)
    failed = found.markov is not None and found.markov.conclusion == "memory"
    explain = (failed or found.asked.order > 1) and len(found.states) <= MOST_STATES_FOR_CAUSES
    if explain or found.continuous:
        with found.part("stays"):
            found.stays = dwell_times(data)
    if found.continuous:
        return
    with found.part("change"):
        found.change = homogeneity_test(data, seed=seed, lag=lag).timed(found.dt, found.unit)
    if explain:
        with found.part("memory"):
            found.memory = select_order(data, max(4, found.asked.order), seed, lag=lag)
        with found.part("subjects"):
            found.subjects = subjects_test(data, seed, lag=lag)


def check_long_run(found: Findings, lasting: tuple[Any, ...], work: float) -> None:
    """Try other lags and test for a current, among the states that the chain keeps visiting."""
    fit, asked = found.fit, found.asked
    if fit.kind in WHY_UNTESTED:
        found.unavailable["detailed_balance"] = WHY_UNTESTED[fit.kind]
        return
    data = fit.data if fit.paths is None else fit.paths.restrict(lasting)
    if not found.continuous:
        with found.part("timescales"):
            afford(work, "lags", "implied_timescales(paths, lags, k)")
            times = implied_timescales(data, _lags(data, found), min(3, len(lasting) - 1))
            lags, scales = times.lags * found.dt, times.timescales * found.dt
            found.timescales = replace(times, lags=lags, timescales=scales, unit=found.unit)
    with found.part("detailed_balance"):
        afford(work, "modes", "detailed_balance_test(paths)")
        found.detailed_balance = detailed_balance_test(
            data, asked.lag, asked.seed, order=asked.order
        )
    if found.detailed_balance is not None and found.detailed_balance.conclusion == "current":
        with found.part("entropy_production"):
            afford(work, "lags", "estimate_entropy_production(paths)")
            rate = estimate_entropy_production(data, asked.lag, 0.95, asked.seed, order=asked.order)
            if np.isnan(rate.value):
                raise MarkovError(rate.note)
            if rate.value <= 0:  # Taking off the bias can overshoot, as at a high order.
                raise MarkovError("There are too few steps to estimate it.")
            value, low, high = (each / found.dt for each in (rate.value, rate.low, rate.high))
            unit = f"nats per {singular(found.unit)}"
            found.entropy_production = replace(rate, value=value, low=low, high=high, unit=unit)


def _lags(paths: Coded, found: Findings) -> list[int]:
    """Lags 1, 2, 5, 10, ... to beyond the slowest timescale, while most steps can be counted."""
    lag, (starts, stops) = found.asked.lag, paths.pieces()
    pieces = (stops - starts)[stops - starts > 1]
    typical = pieces @ pieces / max(pieces.sum(), 1)
    wanted = max(10, 5 * lag, 2 * (found.slowest_timescale or 0) / found.dt)
    # A long lag links each of many states to many others, which makes every solve slow.
    longest = min(wanted, max(typical / 10, min(typical / 2, 5)), 1e4 / len(paths.states) ** 0.8)
    series = [digit * 10**power for power in range(5) for digit in (1, 2, 5)]
    return sorted({1, lag, *(each for each in series if each <= longest)})

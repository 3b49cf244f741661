"""From observations to what a model is fitted to: samples, jumps, visits, or a table of steps."""

from itertools import pairwise
from typing import TypeAlias

import numpy as np
import pandas as pd
from scipy.sparse import coo_array

from markov_tools.core.errors import MarkovError
from markov_tools.core.options import option
from markov_tools.core.records import Jumps, Visits
from markov_tools.core.storage import MOST_DENSE_STATES, to_dense
from markov_tools.core.wording import listing, plural
from markov_tools.inference.counts import Counts
from markov_tools.reading.columns import refuse, to_numbers
from markov_tools.reading.grid import Grid
from markov_tools.reading.observations import Observations
from markov_tools.reading.options import Options
from markov_tools.reading.timeline import Timeline
from markov_tools.reading.units import MONTH, Step, duration, natural_unit, unit_in
from markov_tools.theory.chain import MarkovChain

Timing: TypeAlias = tuple[Step | None, float, str]  # the step, dt and unit of a `Recording`


def to_timing(step: Step | None, beat: float, found: Observations, options: Options) -> Timing:
    """The step in a unit that suits it. `dt` says how long a `beat` of the clock lasts."""
    unit = "time units"
    if options.dt is not None:
        if step and step.dated:
            raise MarkovError(f"The clock has its own unit, so {option('dt')} cannot set one.")
        dt = duration(options.dt, "dt")
        step = Step(dt.size * (step.size / beat if step else 1), dt.dated)
    elif step:
        unit = unit_in(found.columns["time"][0].name) or unit
    if step is None or not step.dated:
        return (step, step.size, unit) if step else (None, 1.0, "samples")
    natural = natural_unit(step.size, step.monthly)
    return step, float(f"{step.size / natural.seconds:.12g}"), natural.name


def to_samples(
    grid: Grid, values: np.ndarray, options: Options, notes: list[str]
) -> tuple[list[np.ndarray], np.ndarray]:
    """Cut the grid into paths with no gap at either end. Also give each one's place in `starts`."""
    bounds = np.append(grid.starts, len(grid.codes))
    owners = np.arange(len(grid.starts))
    if size := int(options.segment_length or 0):
        if (np.diff(bounds) % size).any():
            notes.append(f"The samples do not fill whole segments of {size:,}.")
        cuts = [np.arange(start, stop, size) for start, stop in pairwise(bounds)]
        owners, bounds = owners.repeat(list(map(len, cuts))), np.concatenate([*cuts, bounds[-1:]])
    starts, stops, known = bounds[:-1], bounds[1:], grid.codes >= 0
    if not known.all():
        seen = np.flatnonzero(known)
        ranks = np.searchsorted(seen, bounds)
        present = np.diff(ranks) > 0
        starts, stops = seen[ranks[:-1][present]], seen[ranks[1:][present] - 1] + 1
        owners = owners[present]
        if outer := len(known) - (stops - starts).sum():
            notes.append(f"Left out {plural(outer, 'missing sample')} at the ends of paths.")
    if values.dtype == float:
        values = np.concatenate([values, np.full_like(values[:1], np.nan)])
    else:
        whole = all(type(label) is int and abs(label) < 2**63 for label in values)
        gapless = (stops - starts).sum() == known.sum()
        values = values.astype(int) if whole and gapless else np.append(values, np.array([None]))
    samples = values[grid.codes]
    return [samples[start:stop] for start, stop in zip(starts, stops, strict=True)], owners


def to_records(
    line: Timeline, labels: np.ndarray, options: Options, notes: list[str]
) -> tuple[list[Jumps | Visits], np.ndarray, str]:
    """Paths in continuous time, the subject of each, and their unit."""
    found, known = line.found, line.codes >= 0
    if options.visits and found.shape == "spells":
        raise MarkovError(f"Spells give every change: read them with {option('jumps', True)}.")
    _, scale, unit = to_timing(Step(1, line.dated), 1, found, options)
    if line.dated and not line.first.all():
        usual = 1.1 * float(np.median(line.intervals))
        natural = natural_unit(usual, calendar=usual > 12 * MONTH)
        scale, unit = 1 / natural.seconds, natural.name
    if options.visits and not known.all():
        notes.append(f"Left out {plural((~known).sum(), 'visit')} with no state.")
    subjects = found.subjects[line.rows]
    line = line.take(known if options.visits else np.isin(subjects, subjects[known]))
    ends = line.times[line.last] * scale
    if options.jumps:
        if merged := np.sum(~line.changes & ~line.last):
            notes.append(f"{plural(merged, 'row')} repeated the state, and so continued a stay.")
        line = line.take(line.changes & ~(line.last & (line.codes < 0)))
    times, states = line.times * scale, np.append(labels, np.array([None]))[line.codes]
    places, subjects = (
        found.columns["state"][0].index[line.rows],
        found.subjects[line.rows[line.first]],
    )
    sources, lines = (places.get_level_values(k).to_numpy() for k in (0, 1))
    bounds = pairwise([*np.flatnonzero(line.first), len(times)])
    paths = []
    for subject, (start, stop), end in zip(subjects, bounds, ends, strict=True):
        own, name = (times[start:stop], states[start:stop]), found.names[subject]
        path = Jumps(*own, end, unit=unit) if options.jumps else Visits(*own, unit=unit)
        path.name, path.source, path.lines = name, sources[start], lines[start:stop]
        paths.append(path)
    return paths, subjects, unit


def to_weights(column: pd.Series) -> np.ndarray:
    numbers = to_numbers(column)
    refuse(column, numbers < 0, "is negative, so it cannot be a weight or a count.")
    return numbers


def to_table(
    found: Observations, states: pd.Series, order: tuple | None, options: Options, notes: list[str]
) -> Counts | MarkovChain:
    """Add up single steps. Their amounts are counts, or else shares of 1 or of 100."""
    order = order or tuple(sorted(states.cat.categories))
    pairs = states.cat.set_categories(order).cat.codes.to_numpy().reshape(-1, 2)
    amounts = np.ones(len(pairs))
    for column in found.columns["weight"]:
        refuse(column, column.isna(), "gives no count. Fill it in, or delete the row.")
        amounts = to_weights(column)[::2]
    if not (whole := (pairs >= 0).all(axis=1)).all():
        notes.append(f"Left out {plural((~whole).sum(), 'pair')} with a missing state.")
    if not amounts[whole].any():
        raise MarkovError("There is no step with a state at both ends and a count above 0.")
    matrix = coo_array((amounts[whole], tuple(pairs[whole].T)), (len(order), len(order))).tocsr()
    sums, fractions = matrix.sum(axis=1), bool((amounts % 1).any())
    is_chain = options.matrix == "probabilities" or options.normalize
    if not options.gives("matrix", "normalize"):
        is_chain = fractions and amounts.max() <= 1
        percentages = np.allclose(sums[sums > 0], 100, 0.02 * fractions)
        if percentages and not is_chain and (fractions or found.shape == "matrix"):
            is_chain, other = True, option("matrix", "counts")
            notes.append(f"Each row sums to 100, so these are percentages ({other} says not).")
        if fractions and not is_chain and found.shape == "matrix":
            raise MarkovError(
                "The entries are neither whole counts nor shares of 1 or 100. Delete any column "
                f"that is no state, or give {option('matrix', 'counts')} if they are counts."
            )
    if is_chain and len(final := np.flatnonzero(sums == 0)):
        notes.append(f"Never left: {listing(order[k] for k in final)}.")
        certain = np.full(len(final), 100.0 if amounts.max() > 1 else 1.0)
        matrix = matrix + coo_array((certain, (final, final)), matrix.shape)
    table = to_dense(matrix) if len(order) <= MOST_DENSE_STATES else matrix
    if not is_chain:
        return Counts(table, order)
    step, dt, unit = to_timing(None, 1, found, options)
    return MarkovChain(table, order, dt, unit if step else None, normalize=options.normalize)

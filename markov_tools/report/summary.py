"""A report's results in plain words, for the terminal and for the top of the page."""

import textwrap
from collections import Counter
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np

from markov_tools.core.options import option
from markov_tools.core.wording import listing, percent, plural, shorten
from markov_tools.report.findings import Findings
from markov_tools.report.wording import between, duration, loop, name, number, per, singular, span

DRIFT = 1.25  # a timescale that changes by this factor over the lags is worth a remark


def source(found: Findings) -> str:
    files = found.source.files
    if len(files) == 1:
        return shorten(Path(files[0]).name)
    return plural(len(files), "file") if files else ""


def made_by(found: Findings) -> str:
    seed = found.asked.seed if isinstance(found.asked.seed, int) else "not recorded"
    return f"{found.command} (markov-tools {version('markov-tools')}, seed {seed})"


def what_was_read(found: Findings) -> str:
    fit, origin = found.fit, f" from {source(found)}" * bool(found.source.files)
    if fit.counts is None:
        return f"A matrix of probabilities{origin}, with {plural(len(fit.chain), 'state')}."
    states, steps = plural(len(fit.counts), "state"), round(fit.counts.total)
    if found.continuous:
        rows = plural(sum(map(len, fit.data)), "row" if fit.kind == "jumps" else "visit")
        changes = plural(fit.counts.changes, "change")
        return f"{plural(len(fit.data), 'path')}{origin}: {rows} of {states}, with {changes} seen."
    if fit.paths is None:
        return f"Counts{origin}: {plural(steps, 'step')} between {states}."
    apart = singular(found.unit) if found.dt == 1 else found.unit
    gaps, lag = int(np.count_nonzero(fit.paths.codes < 0)), found.asked.lag
    return (
        f"{plural(len(fit.paths.bounds) - 1, 'path')}{origin}: "
        f"{plural(len(fit.paths.codes) - gaps, 'sample')}"
        + (f", put into {states}" if fit.kind == "hidden" else f" of {states}")
        + f", with {gaps:,} missing in between" * bool(gaps)
        + f", {found.dt:g} {apart} apart" * (found.unit != "samples")
        + f". {plural(steps, 'step')} counted{f' at lag {lag}' * (lag > 1)}"
        + ", with their weights" * (fit.paths.weights is not None)
        + "."
    )


def answers(found: Findings, arrow: str = "->") -> dict[str, str]:
    """A heading and a sentence or two for each question that applies."""
    said = {
        "Groups": _groups(found, arrow),
        "Rates": _rates(found, arrow),
        "Markov?": _verdict(found, "markov"),
        "Stays": _verdict(found, "stays") if found.fit.kind == "jumps" else "",
        "Causes": _causes(found),
        "Change?": _change(found),
    }
    if found.stationary is None and found.occupancy is not None:
        heading = "Visits" if found.fit.kind == "visits" else "Time spent"
        said[heading] = _shares(found, found.occupancy, "occupancy")
    said["Long run"] = _long_run(found)
    if not found.fit.problem:
        said |= {
            "Absorption": _absorption(found),
            "Timescale": _timescale(found),
            "Phases": _phases(found),
            "Passages": _passages(found, arrow),
            "Current?": _current(found, arrow),
        }
        if said["Phases"] == said["Current?"]:  # One reason rules both out.
            del said["Phases"]
    return {heading: text for heading, text in said.items() if text}


def as_text(found: Findings, width: int = 79) -> str:
    def entry(heading: str, text: str) -> str:
        wrapper = textwrap.TextWrapper(width - 12, break_on_hyphens=False, break_long_words=False)
        lines = [line for part in text.split("\n") for line in wrapper.wrap(shorten(part, 2000))]
        return f"{heading:<12}" + ("\n" + " " * 12).join(lines)

    lines = [shorten(found.title, 200)] * bool(found.title) + [entry("Read", what_was_read(found))]
    lines += [*(entry("", note) for note in found.source.notes + found.fit.notes), ""]
    lines += [entry(heading, text) for heading, text in answers(found).items()]
    for i, (choice, effect) in enumerate(found.fit.choices.items()):
        lines.append(entry("" if i else "Choose", f"{choice} {effect}"))
    return "\n".join(lines)


def _verdict(found: Findings, part: str) -> str:
    result = getattr(found, part)
    if result is None:
        return found.unavailable.get(part, "")
    return getattr(result, "test", result).verdict


def _causes(found: Findings) -> str:
    """What the data show of why one first-order chain fails, and what to run next."""
    if found.continuous or (found.memory is None and found.stays is None):
        return ""
    causes, order = [], found.asked.order
    if found.memory is not None and (best := found.memory.order) > 1:
        advice = "It is the order fitted." if best == order else f"Try {option('order', best)}"
        limit = ", the highest tried," * (best == len(found.memory.orders) - 1)
        causes.append(f"Longer memory: order {best}{limit} predicts held-out steps best. {advice}")
    elif found.memory is not None and order > 1:
        causes.append(f"These data show no need for order {order}.")
    if found.stays is not None and found.stays.test.conclusion == "memory":
        causes.append(
            f"Stays that are not geometric ({found.stays.test.p_text}): a state may lump "
            f"several. Try {option('hidden', len(found.states) + 1)} or a longer {option('lag')}"
        )
    if found.subjects is not None and found.subjects.conclusion == "different":
        causes.append(
            f"Subjects who differ ({found.subjects.p_text}). If a column puts them into "
            f"groups, try {option('by', 'COL')}"
        )
    if found.change is not None and found.change.conclusion == "change":
        causes.append(
            f"Change over time ({found.change.p_text}). "
            f"Analyse the periods apart, or drop the starts with {option('burn_in')}"
        )
    several = found.fit.paths is not None and len(found.fit.paths.bounds) > 2
    if several and found.subjects is not None and found.subjects.conclusion == "cannot tell":
        causes.append(f"Do subjects differ? {found.subjects.verdict}")
    return "\n".join(causes) or "None stands out: the memory is weak. A longer lag may remove it."


def _change(found: Findings) -> str:
    if found.change is None or not found.change.clear:
        return ""
    return f"{found.change.verdict} The other results are for the average matrix."


def _groups(found: Findings, arrow: str) -> str:
    if (result := found.comparison) is None or result.conclusion != "different":
        return _verdict(found, "comparison")
    first = shorten(next(iter(result.values)), 40)
    lines = [
        f"{shorten(group, 40)} minus {first}, {shorten(entry).replace('->', arrow)}: "
        f"{difference:+.2g} (95% interval {low:+.2g} to {high:+.2g})"
        for group, entry, difference, low, high in result.rows[:3]
    ]
    sizes = listing(f"{group}: {size:,}" for group, size in Counter(found.groups).items())
    what = f"{'rates' if found.continuous else 'probabilities'} {per(found)}"
    start = f"{result.verdict} Paths: {sizes}. The clearest differences, of {what}:"
    return "\n".join([start, *lines, "The other results pool the groups."])


def _rates(found: Findings, arrow: str, most: int = 8) -> str:
    if not found.continuous or found.fit.problem:
        return ""
    (rows, columns), lines = found.cells["matrix"], []
    rates = found.chain.matrix[rows, columns]
    for k in np.sort(np.argsort(-rates, kind="stable")[:most]):
        start, end = (shorten(found.states[side[k]], 40) for side in (rows, columns))
        limits = span(found, "matrix", k)
        lines.append(f"{start} {arrow} {end}: {number(rates[k])}" + f" ({limits})" * bool(limits))
    which = "Jumps" if len(rates) <= most else f"The {most} quickest jumps,"
    bounds = ", with 95% intervals" * ("matrix" in found.intervals)
    return "\n".join([f"{which} {per(found)}{bounds}:", *lines])


def _shares(found: Findings, shares: np.ndarray, part: str, most: int = 6) -> str:
    order = np.argsort(-shares, kind="stable")[: most if len(shares) <= most else 3]
    lines = []
    for i in order:
        limits = span(found, part, i, percent)
        state = name(found, found.states[i])
        lines.append(f"{percent(shares[i])} in {state}" + f" ({limits})" * bool(limits))
    if rest := len(shares) - len(order):
        lines.append(f"{percent(1 - shares[order].sum())} in {plural(rest, 'other state')}")
    return "\n".join(lines)


def _long_run(found: Findings) -> str:
    if found.stationary is None and len(found.absorption_chances) > 1:
        return "Where a path ends depends on where it starts, so there is no one long run."
    if found.stationary is None:
        return found.unavailable["stationary"]
    if len(found.states) > 1 and not found.settles:
        final = name(found, found.states[found.stationary.argmax()])
        return f"Given time, the chain ends in {final}."
    heading = (
        f"Stationary probabilities{', with 95% intervals' * ('stationary' in found.intervals)}"
    )
    untested = "\nChange over time was not tested." * found.continuous
    return f"{heading}:\n{_shares(found, found.stationary, 'stationary')}{untested}"


def _absorption(found: Findings) -> str:
    if found.absorption_times is None:
        return found.unavailable.get("absorption", "")
    busiest = int(np.argmax(found.weights * (found.absorption_times > 0)))
    time, limits = found.absorption_times[busiest], span(found, "absorption", busiest)
    wait = (
        f"takes on average {duration(found, time, limits)}" if time < np.inf else "is not certain"
    )
    chances = (f"{state} ({percent(h[busiest])})" for state, h in found.absorption_chances.items())
    where = f" It ends in: {listing(chances)}." if len(found.absorption_chances) > 1 else ""
    return f"From {name(found, found.states[busiest])}, absorption {wait}.{where}"


def _timescale(found: Findings) -> str:
    time, step = found.slowest_timescale, 0 if found.continuous else found.chain.lag
    if time is None:
        return found.unavailable["slowest_timescale"]
    if np.isinf(time):
        return "The fitted chain never forgets its start: it is periodic, or has separate ends."
    taken = duration(found, time, span(found, "slowest_timescale"))
    if time < step / 2:
        return f"The start is forgotten within about one step: the slowest mode lasts {taken}."
    text, bounds = f"The slowest relaxation takes {taken}", found.intervals.get("slowest_timescale")
    if found.timescales is not None:
        lags, times = found.timescales.lags, found.timescales.timescales[:, 0]
        resolved = np.flatnonzero(np.isfinite(times) & (times > lags) & (lags >= step))
        # Without a sign of memory, only a change well beyond the interval counts.
        noise = time if _has_memory(found) else 1.1 * bounds.high if bounds else np.inf
        if len(resolved) > 1 and times[last := resolved[-1]] > max(DRIFT * time, noise):
            text += (
                f". It grows to {duration(found, times[last])} at a lag of "
                f"{duration(found, lags[last])}, which a Markov chain's would not: read it as a "
                "lower bound"
            )
    elif _has_memory(found):
        text += ", if the memory found above is ignored"
    return text + "."


def _has_memory(found: Findings) -> bool:
    failed = found.markov is not None and found.markov.conclusion == "memory"
    return failed and (found.memory is None or not 1 < found.memory.order <= found.asked.order)


def _phases(found: Findings) -> str:
    if (split := found.phases) is None:
        return found.unavailable["phases"]
    lines = [
        f"Phase {a} (weight {percent(split.weights[a])}): {listing(phase_members(found, a), 3)}"
        for a in range(min(split.n, 4) if split.grouped else 0)
    ]
    return "\n".join([split.verdict, *split.notes, *lines])


def phase_members(found: Findings, phase: int) -> list[Any]:
    """The states of a phase, the likeliest first."""
    assert found.phases is not None
    inside = np.flatnonzero(found.phases.assignment == phase)
    return [found.states[i] for i in inside[np.argsort(-found.weights[inside], kind="stable")]]


def _passages(found: Findings, arrow: str) -> str:
    if (times := found.passage_times) is None:
        return found.unavailable.get("coarse", "")
    # From each phase, the passage that is quickest.
    nearest = (times + np.diag(np.full(len(times), np.inf))).argmin(axis=1)
    return "\n".join(
        f"Phase {a} {arrow} {b}: "
        + duration(found, times[a, b], span(found, "passage_times", (a, b)))
        for a, b in enumerate(nearest[:4])
    )


def _current(found: Findings, arrow: str) -> str:
    text, test = _verdict(found, "detailed_balance"), found.detailed_balance
    if found.fit.kind == "matrix" and found.cycles is not None:
        text = "As written, the matrix " + ("has a current." if found.cycles else "is in balance.")
    if found.cycles and (found.fit.kind == "matrix" or (test and test.conclusion == "current")):
        states, flow = found.cycles[0]
        turns = f"with one net turn in {duration(found, 1 / flow)}"
        text += f" The strongest cycle is {loop(states, arrow)}, {turns}."
    if (rate := found.entropy_production) is not None:
        limits = between(rate.low, rate.high)
        text += f"\nEntropy production: {number(rate.value)} {rate.unit} (95% interval {limits})"
        text += ", leaving out what the memory adds." if _has_memory(found) else "."
    return text

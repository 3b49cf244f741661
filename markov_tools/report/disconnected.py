"""What a report says when some states cannot be reached from others."""

from collections.abc import Hashable

from markov_tools.core.options import option
from markov_tools.core.wording import listing, percent
from markov_tools.inference.counts import Counts


def problem(counts: Counts, final: list[Hashable], reducible: bool) -> str:
    """Why these counts give no chain, if `final` are the absorbing states."""
    classes = counts.classes
    if reducible:
        ends = [
            c.states[0] for c in classes if c.closed and not c.steps and c.states[0] not in final
        ]
        return f"No step starts from {listing(ends)}, so nothing says what comes next." * bool(ends)
    if final:
        return "Some states were never seen to lead to an absorbing one."
    if not classes[0].steps and len(classes) == len(counts) > counts.total:
        return "No state is ever revisited. Record a longer path, or merge states into fewer."
    closed = next(found for found in reversed(classes) if found.closed)
    return (len(classes) > 1) * (
        f"The observed steps are not connected: they fall into {len(classes):,} classes, and no "
        f"step leads out of {{{listing(closed.states, 5)}}}. Any long-run result would be an "
        "accident of where the recording began and stopped."
    )


def choices(counts: Counts, final: list[Hashable], kind: str) -> dict[str, str]:
    """What each option would do with these counts."""
    main = counts.classes[0]
    ends = [each.states[0] for each in counts.classes if each.closed and len(each.states) == 1]
    share = percent(main.steps / (counts.total or 1))
    kept = f"{{{listing(main.states, 5)}}}, with {share} of the steps"
    kept = "the states that lead to an absorbing one" if final else kept
    absorb = option("absorbing", str(ends[0]) if ends else "LABEL")
    never_left = f" (never left: {listing(ends, 5)})" * bool(ends)
    effects = {
        absorb: f"names a state in which the process really ends{never_left}.",
        option("reducible", True): "accepts that the process really is one-way.",
    }
    if kind in ("paths", "counts"):
        trimming = f"keeps only {kept}." if main.steps else "would leave nothing here."
        effects[option("trim", True)] = trimming
    if kind == "paths":
        effects[option("close", True)] = "invents the steps that join the paths into a loop."
    return effects

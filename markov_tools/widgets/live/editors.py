"""Live figures in which the reader edits a chain."""

import re
from collections.abc import Mapping
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from scipy import sparse
from traitlets import Bool, List

from markov_tools import plots
from markov_tools.core.errors import MarkovError
from markov_tools.models import JUMPS, chutes_and_ladders
from markov_tools.plots.canvas import as_text, axes_or_new
from markov_tools.theory.chain import ChainLike, MarkovChain, as_chain
from markov_tools.theory.hitting import hitting_times
from markov_tools.widgets.live.base import LiveFigure, Moving, Setting, number
from markov_tools.widgets.live.scripts import for_notebook

MOST_STATES = 10  # as in js/sharing.js
WEATHER = MarkovChain(
    [[0.7, 0.2, 0.1], [0.3, 0.4, 0.3], [0.2, 0.3, 0.5]], states=["sun", "cloud", "rain"]
)
SPIRAL = MarkovChain([[0.75, 0.25, 0], [0, 0.8, 0.2], [0.3, 0, 0.7]], states=["A", "B", "C"])


def _small_chain(least: int, most: int) -> Setting:
    def check(value: ChainLike, name: str) -> MarkovChain:
        chain = as_chain(value)
        if chain.continuous:
            raise MarkovError("This figure moves in steps. Pass chain.at(time) instead.")
        if not least <= len(chain) <= most:
            allowed = most if least == most else f"at most {most}"
            raise MarkovError(f"This figure takes {allowed} states, not {len(chain):,}.")
        if len(set(map(str, chain.states))) < len(chain):
            raise MarkovError(f"Two of the states {chain.states} look alike. Rename one.")
        return chain

    return Setting(check, to_json=_chain_to_json, from_json=_chain_from_json)


def _chain_to_json(chain: MarkovChain, widget: object) -> dict[str, Any]:
    matrix = sparse.csr_array(chain.matrix).toarray()
    return {"names": list(map(str, chain.states)), "P": matrix.tolist()}


def _chain_from_json(edited: dict[str, Any], widget: Any) -> MarkovChain:
    """The figure knows labels only as text, so give each back its type."""
    old, names = widget.chain, edited["names"]
    known = {str(label): label for label in old.states}
    numbered = all(re.fullmatch(r"0|-?[1-9][0-9]*", name) for name in names)
    labels = [known.get(name, int(name) if numbered else name) for name in names]
    return MarkovChain(edited["P"], labels, old.lag, old._unit)


class playground(Moving):
    """Edit a chain by its matrix or its arrows, and watch a walker on it.

    Parameters
    ----------
    chain : chain or matrix, optional
        Up to 10 states. The default is a toy model of the weather.
    speed : float
        Steps a second.

    Attributes
    ----------
    chain : MarkovChain
        The chain as the reader has edited it.
    visits : list of int
        The walker's visits to each state, as of the last pause.

    Examples
    --------
    >>> figure = mt.playground([[0.5, 0.5], [0.125, 0.875]])
    >>> mt.stationary(figure.chain)
    array([0.2, 0.8])
    """

    _esm = for_notebook("playground")
    chain = _small_chain(1, MOST_STATES)
    visits: "List[int]" = List().tag(sync=True)

    def __init__(self, chain: ChainLike | None = None, speed: float = 2) -> None:
        super().__init__(chain=WEATHER if chain is None else chain, speed=speed, playing=True)

    def still(self) -> Axes:
        return plots.diagram(self.chain)


class triangle(LiveFigure):
    """Watch the triangle of all distributions on three states shrink, step by step.

    Parameters
    ----------
    chain : chain or matrix, optional
        Three states. The attribute follows the reader's edits.
    steps : int
        The number of steps shown, up to 40.

    Examples
    --------
    >>> figure = mt.live.triangle(mt.models.ring(3))
    >>> figure.steps = 5
    """

    _esm = for_notebook("triangle")
    chain = _small_chain(3, 3)
    steps = number(0, 40, whole=True)
    playing = Bool(False).tag(sync=True)

    def __init__(self, chain: ChainLike | None = None, steps: int = 1) -> None:
        super().__init__(chain=SPIRAL if chain is None else chain, steps=steps)

    def still(self) -> Axes:
        ax = axes_or_new(None)
        corners = np.array([[0, np.sqrt(3)], [1, 0], [-1, 0]])
        for label, (x, y) in zip(self.chain.states, corners, strict=True):
            ax.text(x, y + (0.06 if y else -0.16), as_text(label), ha="center")
        for _ in range(13):
            ax.fill(*corners.T, facecolor=(plots.COLOURS[0], 0.08), edgecolor=plots.COLOURS[0])
            corners = self.chain.matrix @ corners
        ax.set(aspect="equal", ylim=(-0.2, 1.95))
        ax.set_axis_off()
        return ax


def _fitting_jumps(jumps: Mapping[int, int], name: str) -> dict[int, int]:
    chutes_and_ladders(jumps)  # names any jump that does not fit
    return {int(start): int(end) for start, end in jumps.items()}


class board(LiveFigure):
    """Move the ladders and chutes, and see the length of the game change.

    Parameters
    ----------
    jumps : mapping of int to int
        Where each ladder or chute leads. The attribute follows the reader's edits.

    Examples
    --------
    >>> game = mt.live.board({1: 38, 80: 100}).chain
    >>> print(game.matrix[0, 38].round(3))
    0.167
    """

    _esm = for_notebook("board")
    jumps = Setting(
        _fitting_jumps,
        to_json=lambda jumps, _: list(jumps.items()),
        from_json=lambda pairs, _: dict(pairs),
    )

    def __init__(self, jumps: Mapping[int, int] = JUMPS) -> None:
        super().__init__(jumps=jumps)

    @property
    def chain(self) -> MarkovChain:
        """The game on the board as it stands."""
        return chutes_and_ladders(self.jumps)

    def still(self) -> Axes:
        turns = hitting_times(self.chain, [100])
        return plots.board(self.jumps, turns, label="mean turns left", vmin=0)

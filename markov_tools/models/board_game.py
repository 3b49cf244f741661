"""Chutes and Ladders as an absorbing chain."""

from collections.abc import Mapping
from types import MappingProxyType

import numpy as np

from markov_tools.core.errors import MarkovError
from markov_tools.theory.chain import MarkovChain

_LADDERS = {1: 38, 4: 14, 9: 31, 21: 42, 28: 84, 36: 44, 51: 67, 71: 91, 80: 100}
_CHUTES = {16: 6, 47: 26, 49: 11, 56: 53, 62: 19, 64: 60, 87: 24, 93: 73, 95: 75, 98: 78}

JUMPS: Mapping[int, int] = MappingProxyType(_LADDERS | _CHUTES)
"""Where each ladder and chute of the standard board leads. ``dict(JUMPS)`` is a copy to edit."""

LAST_SQUARE = 100


def chutes_and_ladders(jumps: Mapping[int, int] = JUMPS) -> MarkovChain:
    """Return one player's turns at Chutes and Ladders.

    The states are the squares 0 (off the board) to 100, which absorbs. A turn is one roll of a
    die, followed by the jump that starts on the square reached, if any. A player who would
    overshoot 100 stays put. No turn ends on the first square of a jump, so a game that starts
    at 0 never uses those rows.

    Parameters
    ----------
    jumps : mapping of int to int
        The square to which each ladder or chute leads. The default is `JUMPS`.

    Returns
    -------
    MarkovChain
        On the squares, with a step for each turn.

    Examples
    --------
    >>> game = mt.models.chutes_and_ladders()
    >>> print(mt.hitting_times(game, [100])[game.index(0)].round(4))
    39.2251
    """
    if not isinstance(jumps, Mapping):
        raise MarkovError("jumps must say where each jump leads, as in {4: 14, 16: 6}.")
    squares = range(LAST_SQUARE + 1)
    for start, end in jumps.items():
        if start not in squares[1:-1] or end not in squares:
            raise MarkovError(
                f"The jump from {start!r} to {end!r} does not fit the board: "
                "a jump starts on a square from 1 to 99 and ends on one from 0 to 100."
            )
        if end in jumps:
            raise MarkovError(
                f"The jump from {start} ends on {end}, where another begins. "
                "Give its final square instead."
            )
    rolls = np.zeros((len(squares), len(squares)))
    for square in squares:
        for reached in range(square + 1, square + 7):
            end = square if reached > LAST_SQUARE else jumps.get(reached, reached)
            rolls[square, int(end)] += 1
    return MarkovChain(rolls / 6)

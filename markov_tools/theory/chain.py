"""The Markov chain.

A *chain* hops between finitely many *states*. Its *transition matrix* holds in ``P[i, j]`` the
probability that a *step* from state ``i`` lands on state ``j``, so every row sums to 1. A *move*
is a step that changes the state. States have *labels*; arguments name states by label, and
results are arrays in the order of ``chain.states``.
"""

from collections.abc import Callable, Hashable, Iterable
from copy import copy
from functools import cached_property, wraps
from typing import Any, Self, TypeAlias, TypeVar

import numpy as np

from markov_tools.core.errors import MarkovError, name_some, positive_number
from markov_tools.core.labels import is_pandas
from markov_tools.core.matrices import MatrixLike, Square, read_matrix
from markov_tools.core.options import option
from markov_tools.core.storage import Matrix, diagonal_matrix, freeze, off_diagonal
from markov_tools.core.table import Table

SUM_TOLERANCE = 1.000001e-3  # Published probabilities are rounded.


class Process(Table):
    """A model that the calls of `theory` take. They work on its `stepwise` form."""

    @property
    def stepwise(self) -> "MarkovChain":
        """A first-order chain in equal steps that does the same."""
        raise NotImplementedError

    def timed(self, dt: float, unit: str) -> Self:
        """The same chain with its times in `unit`, `dt` of which make one of its present units.

        For samples taken every 30 seconds, ``estimate(paths).timed(30, "seconds")``.
        """
        chain = copy(self)
        # A copy forgets what was found, but none of this depends on the unit.
        vars(chain).update(
            {key: x for key, x in vars(self).items() if key in ("moves", "_remembered")}
        )
        chain._lag, chain._unit = positive_number(self._lag * dt, "dt"), unit
        return chain

    def __getstate__(self) -> dict[str, Any]:
        # Remembered results can be far larger than the chain, and are easily found again.
        kept = vars(self).items()
        return {
            key: value for key, value in kept if key not in ("moves", "stepwise", "_remembered")
        }

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        freeze(self._matrix)


class MarkovChain(Process):
    """A transition matrix with a label for each state. It cannot be changed once made.

    Parameters
    ----------
    matrix
        ``matrix[i][j]`` is the probability of a step from ``i`` to ``j``. An array, nested lists,
        a SciPy sparse matrix, a DataFrame or a dict of dicts. Labelled rows and columns are matched
        by label, and totals are left out. Rows that sum to within 0.1% of 1, or all of 100, are
        rescaled. A state with a column but no row is never left; a dict must have every row.
    states
        A hashable label for each row. The default is the table's own labels, or 0, 1, 2, ...
    lag, unit
        The time that one step takes, and the name of its unit, such as ``5, "years"``. Every time
        and rate that comes from the chain is in that unit.
    normalize
        Divide each row by its sum, however far that is from 1.

    Raises
    ------
    MarkovError
        If an entry is negative or missing, or a row has the wrong sum.

    See Also
    --------
    estimate, ContinuousChain

    Examples
    --------
    >>> mt.MarkovChain([[0.5, 0.5], [0.25, 0.75]], ["rain", "sun"])
    MarkovChain with 2 states
    from \\ to  rain   sun
         rain   0.5   0.5
          sun  0.25  0.75
    """

    continuous = False  # True for the chain that stands in for a `ContinuousChain`.

    def __init__(
        self,
        matrix: MatrixLike,
        states: Iterable[Hashable] | None = None,
        lag: float = 1,
        unit: str | None = None,
        *,
        normalize: bool = False,
    ) -> None:
        table = _with_unit_rows(read_matrix(matrix, states, "probabilities"), normalize)
        self._matrix, self._states, self.notes = freeze(table.matrix), table.states, table.notes
        self._lag, self._unit = positive_number(lag, "lag"), unit

    @staticmethod
    def from_columns(
        R: MatrixLike, states: Iterable[Hashable] | None = None, **options: Any
    ) -> "MarkovChain":
        """The chain whose probability of a step from ``j`` to ``i`` is ``R[i, j]``.

        The options are those of `MarkovChain`.
        """
        columns: Any = R
        # A table with totals, or with no column for a final state, is turned before it is read.
        if not (is_pandas(R, "DataFrame") and len(columns.index) != len(columns.columns)):
            columns, states, _, _ = read_matrix(R, states, "probabilities")
        table = read_matrix(columns.T, states, "probabilities")
        sums = table.matrix.sum(axis=1)
        if (wrong := _wrong_sums(sums) & ~table.rowless).any() and not options.get("normalize"):
            raise MarkovError(
                f"Column {table.states[wrong.argmax()]!r} sums to {sums[wrong][0]:.9g}, not 1. "
                "If it is the rows that sum to 1, use MarkovChain(matrix). If the entries are "
                f"rounded, pass {option('normalize', True)}."
            )
        return MarkovChain(columns.T, states, **options)

    @property
    def stepwise(self) -> "MarkovChain":
        return self

    @cached_property
    def moves(self) -> Any:
        """The matrix without its diagonal, dense or sparse as suits its structure.

        The algorithms start from here. The chance of staying put is implied, which keeps a move
        of probability 1e-20 from being lost in ``1 - P[i, i]``.
        """
        return off_diagonal(self._matrix)

    # Each row is one of the user's states, except in a chain with memory: see `histories`.

    @property
    def shown(self) -> Table:
        """The table in whose states the arguments and results are given."""
        return self

    def rows_of(self, labels: Iterable[Hashable] | Hashable) -> np.ndarray:
        """A mask of the rows that stand for these of the user's states."""
        return self.select(labels)

    def share_out(self, probabilities: np.ndarray) -> np.ndarray:
        """The probability of each row, from that of each of the user's states."""
        return probabilities

    def copy_out(self, values: np.ndarray) -> np.ndarray:
        """The value in each row, from the value in each of the user's states."""
        return values

    def add_up(self, probabilities: Matrix) -> Any:
        """The probability of each of the user's states, from that of each row."""
        return probabilities

    def average(self, values: np.ndarray) -> np.ndarray:
        """The mean value in each of the user's states, from the value in each row."""
        return values

    def result(self, array: Matrix, labelled: bool) -> Any:
        """The array as it is, or with the labels of the user's states."""
        return self.shown.label(array) if labelled else array


ChainLike: TypeAlias = Process | MatrixLike
Found = TypeVar("Found")


def as_process(chain: ChainLike) -> Process:
    """The model itself, or the chain of a plain matrix."""
    if isinstance(chain, Process):
        return chain
    if isinstance(chain, Table):
        raise MarkovError("These are counts, not probabilities. Pass estimate(counts) instead.")
    return MarkovChain(chain)


def as_chain(chain: ChainLike) -> MarkovChain:
    """The first-order chain in equal steps on which to compute."""
    return as_process(chain).stepwise


def remembered(compute: Callable[[MarkovChain], Found]) -> Callable[[MarkovChain], Found]:
    """Compute a property once for each chain. This is safe because chains never change."""

    @wraps(compute)
    def look_up(chain: MarkovChain) -> Found:
        results = vars(chain).setdefault("_remembered", {})
        if look_up not in results:
            results[look_up] = compute(chain)
        return results[look_up]

    return look_up


def _wrong_sums(sums: np.ndarray) -> np.ndarray:
    """Mask of the sums that are not 1 or, in a table of percentages, 100."""
    whole = 100 if abs(np.median(sums) - 100) < 5 else 1
    return abs(sums / whole - 1) > SUM_TOLERANCE


def _with_unit_rows(table: Square, normalize: bool) -> Square:
    matrix, states, rowless, notes = table
    sums = matrix @ np.ones(len(states))
    if abs(sums - 1).max() <= 1e-15:
        return table
    wrong = sums == 0
    if not normalize:
        wrong[~rowless] = _wrong_sums(sums[~rowless])
    if (wrong := wrong & ~rowless).any():
        if not _wrong_sums(matrix.sum(axis=0)).any():
            remedy = "The columns do sum to 1, so transpose it, or use MarkovChain.from_columns."
        elif sums[wrong][0] == 0:
            remedy = "If the chain stays there for ever, put 1 on the diagonal."
        else:
            remedy = (
                f"If the entries are rounded, pass {option('normalize', True)}. If they are "
                f"counts, use estimate(Counts(matrix)), or {option('matrix', 'counts')} for a file."
            )
        raise MarkovError(
            f"Row {states[wrong.argmax()]!r} sums to {sums[wrong][0]:.9g}, not 1. {remedy}"
        )
    if rowless.any():
        matrix, sums = matrix + diagonal_matrix(rowless, like=matrix), sums + rowless
        final = [label for label, missing in zip(states, rowless, strict=True) if missing]
        notes += (f"States with no row are taken to be absorbing: {name_some(final)}.",)
    if abs(sums - 1).max() > 1e-6:
        furthest = sums[abs(sums - 1).argmax()]
        notes += (f"Rows were rescaled to sum to 1, from sums such as {furthest:.6g}.",)
    if isinstance(matrix, np.ndarray):
        matrix /= sums[:, None]
    else:
        matrix.data /= sums.repeat(np.diff(matrix.indptr))
    return Square(matrix, states, rowless, notes)

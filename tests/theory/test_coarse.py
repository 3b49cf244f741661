import numpy as np
import pytest

import markov_tools as mt
from markov_tools import MarkovError

SMALL = np.array([[0.97, 0.02, 0.01], [0.005, 0.98, 0.015], [0.03, 0.001, 0.969]])
LUMPABLE = np.kron(SMALL, [[0.3, 0.7], [0.6, 0.4]])
SETS = {"a": [0, 1], "b": [2, 3], "c": [4, 5]}


@pytest.fixture(scope="module")
def alanine():
    paths = list(mt.discretize(mt.datasets.alanine(), 12, period=360))
    chain = mt.estimate(paths, lag=2, trim=True)
    return paths, chain, mt.phases(chain)


def test_a_lumpable_driven_chain_gives_back_its_small_chain():
    coarse = mt.coarse_grain(mt.MarkovChain(LUMPABLE, lag=5, unit="s"), SETS)
    assert (coarse.states, coarse.lag, coarse.unit, coarse.notes) == (tuple("abc"), 5, "s", ())
    assert coarse.matrix == pytest.approx(SMALL)
    rates = mt.coarse_grain(mt.ContinuousChain(3 * (LUMPABLE - np.eye(6))), SETS)
    assert rates.rates == pytest.approx(3 * (SMALL - np.eye(3)))


@pytest.mark.parametrize(("beta", "drive"), [(4, 0), (6, 0.3), (20, 0), (40, 0.1)])
def test_four_wells_keep_their_weights_and_timescales(beta, drive):
    wells = mt.models.four_wells(beta=beta, drive=drive)
    found = mt.phases(wells, 4)
    coarse = mt.coarse_grain(wells, found)
    assert coarse.matrix.min() >= 0
    assert mt.stationary(coarse) == pytest.approx(found.weights, rel=1e-6)
    errors = abs(mt.spectrum(coarse).timescales / mt.spectrum(wells, 4).timescales - 1)
    assert errors.max() == pytest.approx(coarse.timescale_error, abs=1e-9)
    assert errors.max() < 0.05


def test_a_negative_entry_is_mended_and_the_change_is_stated():
    line = mt.models.metropolis(np.ones(9))
    coarse = mt.coarse_grain(line, [[0, 1, 2], [3, 4, 5], [6, 7, 8]])
    assert coarse.exact.min() < -1e-3
    assert coarse.matrix.min() >= 0
    assert mt.stationary(coarse) == pytest.approx([1 / 3] * 3)
    assert coarse.adjustment == pytest.approx(-coarse.exact.min())
    assert "Mending negative entries" in repr(coarse)


def test_a_phase_that_is_left_for_good():
    chain = np.kron([[0.99, 0.01], [0, 1]], [[0.3, 0.7], [0.6, 0.4]])
    coarse = mt.coarse_grain(chain, [[0, 1], [2, 3]])
    assert coarse.matrix == pytest.approx(np.array([[0.99, 0.01], [0, 1]]))


def test_alanine_keeps_the_timescale_that_relabelling_loses(alanine):
    _, chain, found = alanine
    coarse = mt.coarse_grain(chain, found)
    assert mt.spectrum(coarse).timescales[0] == pytest.approx(28.5, abs=0.1)
    assert mt.stationary(coarse) == pytest.approx([0.87, 0.13], abs=0.01)
    heavy, light = found.members
    assert mt.passage_time(chain, heavy, light) == pytest.approx(207, rel=0.01)
    assert mt.passage_time(chain, light, heavy) == pytest.approx(30.5, rel=0.01)


def test_the_calls_work_inside_an_interval():
    def statistic(chain):
        flux = mt.reactive_flux(chain, [0, 1], [4, 5])
        passage = mt.passage_time(chain, [0, 1], [4, 5])
        return [mt.coarse_grain(chain, SETS).matrix[0, 1], passage, flux.rate]

    found = mt.interval(mt.simulate(LUMPABLE, 50_000, seed=0), statistic, level=0.99, seed=0,
                        replicates=200)  # fmt: skip
    truth = statistic(LUMPABLE)
    assert (found.low < truth).all()
    assert (truth < found.high).all()
    assert (found.high < 1.6 * found.low).all()


@pytest.mark.parametrize(
    ("sets", "cause"),
    [
        ([[0, 1, 2], [2, 3, 4, 5]], r"\{2\} is in several"),
        ([[0, 1], [2, 3]], r"\{4, 5\} is in none"),
        ({"all": range(6), "rest": []}, "'rest' is empty"),
        ([[0, 2, 4], [1], [3, 5]], "do not tell"),
    ],
)
def test_bad_sets_are_named(sets, cause):
    with pytest.raises(MarkovError, match=cause):
        mt.coarse_grain(LUMPABLE, sets)


def test_sets_that_follow_a_fast_mode_do_not_get_the_slow_timescale():
    # The first coordinate is slow. The second is fast, and only leans on the first.
    slow = np.kron([[-0.01, 0.01], [0.01, -0.01]], np.eye(2))
    fast = np.kron([[1, 0], [0, 0]], [[-0.2, 0.2], [0.3, -0.3]])
    fast += np.kron([[0, 0], [0, 1]], [[-0.3, 0.3], [0.2, -0.2]])
    P = np.eye(4) + slow + fast
    assert mt.coarse_grain(P, [[0, 1], [2, 3]]).matrix[0, 1] == pytest.approx(0.01)
    with pytest.raises(mt.MarkovError, match="do not tell"):
        mt.coarse_grain(P, [[0, 2], [1, 3]])


def test_an_assignment_or_a_mask_is_not_taken_for_labels():
    P = [[0.5, 0.5, 0], [0.5, 0.49, 0.01], [0, 0.02, 0.98]]
    found = mt.phases(P)
    for wrong in (found.assignment, found.memberships):
        with pytest.raises(mt.MarkovError, match="a row for each state"):
            mt.coarse_grain(P, wrong)
    with pytest.raises(mt.MarkovError, match="not by a mask"):
        mt.hitting_times(P, found.assignment == 1)


def test_one_phase_says_why():
    assert "No metastability" in repr(mt.coarse_grain(mt.models.ring(12, 0.25, 0.25)))

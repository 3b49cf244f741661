"""Drawing named states and curved arrows between them. All lengths here are in points."""

from collections.abc import Hashable, Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import EllipseCollection, LineCollection, PolyCollection
from scipy import sparse
from scipy.sparse.csgraph import depth_first_order

from markov_tools.core.results import text_width
from markov_tools.plots.canvas import FONT_SIZE, LETTER_WIDTH, as_text, size_in_points
from markov_tools.plots.fonts import fonts_for
from markov_tools.plots.style import INK

NAMED_STATES = 24  # More states than this do not fit, with their names.
CIRCLE_STATES = 12  # Only this many states of a larger chain are drawn.
LOOP_RADIUS = 11
ALONG = np.linspace(0, 1, 41)  # where each arrow is sampled


class Network:
    """States placed on an axes, ready to be joined by arrows.

    Points of the plane are complex numbers, so that turning is a multiplication.
    """

    def __init__(
        self,
        ax: Axes,
        states: Sequence[Hashable],
        positions: np.ndarray,
        source: np.ndarray,
        destination: np.ndarray,
    ) -> None:
        self.ax, self.source, self.destination = ax, source, destination
        self.names = [as_text(state, 12) for state in states]
        height = 15.0 if len(states) <= 12 else 11.0
        self.half_heights = np.full(len(states), height)
        self.half_widths = np.array(
            [max(height, LETTER_WIDTH * text_width(name) / 2 + 4) for name in self.names]
        )
        self.room = size_in_points(ax)
        self.centres = self._fitted(positions)
        self.curves = self._arcs()
        for edge in np.flatnonzero(source == destination):
            self.curves[edge] = self._loop(source[edge])

    def draw(
        self,
        state_colours: np.ndarray,
        arrow_colours: np.ndarray,
        widths: np.ndarray,
        captions: Sequence[str] = (),
    ) -> None:
        """Draw the states, the arrows, and a caption on each arrow if there are any."""
        ax = self.ax
        tips = self.curves[:, -1]
        length = 5.5 + 1.6 * widths
        neck = np.abs(np.abs(self.curves - tips[:, None]) - length[:, None])[:, 20:].argmin(1) + 20
        necks = self.curves[np.arange(len(tips)), neck]
        backwards = length * np.exp(1j * np.angle(necks - tips))
        heads = tips[:, None] + backwards[:, None] * np.array([0, 1 + 0.42j, 1 - 0.42j])
        shafts = [
            _xy(np.append(curve[: max(end, 1)], tip + 0.8 * back))
            for curve, end, tip, back in zip(self.curves, neck, tips, backwards, strict=True)
        ]
        ax.add_collection(LineCollection(shafts, colors=arrow_colours, linewidths=widths))
        ax.add_collection(PolyCollection(list(_xy(heads)), facecolors=arrow_colours, zorder=2))
        ax.add_collection(
            EllipseCollection(
                2 * self.half_widths,
                2 * self.half_heights,
                0,
                units="xy",
                offsets=_xy(self.centres),
                offset_transform=ax.transData,
                facecolors=0.85 + 0.15 * state_colours,
                edgecolors=state_colours,
                linewidths=1.6,
                zorder=3,
            )
        )
        centred = {"ha": "center", "va": "center_baseline", "color": INK, "zorder": 4}
        for centre, name in zip(self.centres, self.names, strict=True):
            ax.text(
                centre.real, centre.imag, name, centred, size=FONT_SIZE, family=fonts_for([name])
            )
        spots = self._caption_spots(captions)
        for spot, caption, colour in zip(spots, captions, arrow_colours, strict=False):
            box = {"boxstyle": "round,pad=0.15", "fc": "white", "ec": colour, "lw": 0.7}
            ax.text(spot.real, spot.imag, caption, centred, size=FONT_SIZE - 1, bbox=box)

        reach = self.half_widths + 1j * self.half_heights + 3 + 3j
        drawn = _xy(
            np.concatenate(
                [self.centres - reach, self.centres + reach, self.curves.ravel(),
                 spots - 18 - 9j, spots + 18 + 9j]
            )
        )  # fmt: skip
        low, high = drawn.min(axis=0) - 2, drawn.max(axis=0) + 2
        spare = np.maximum(self.room - (high - low), 0) / 2
        xlim, ylim = np.column_stack([low - spare, high + spare])
        ax.set(xlim=xlim, ylim=ylim, aspect="equal")
        ax.set_axis_off()

    def _fitted(self, positions: np.ndarray) -> np.ndarray:
        """Stretch the positions to fill the axes, but to no more than a little out of shape."""
        loops = 2 * LOOP_RADIUS + 4 if (self.source == self.destination).any() else 4
        margin = np.array([self.half_widths.max(), self.half_heights.max()]) + loops
        extent = np.ptp(positions, axis=0)
        scale = np.maximum(self.room - 2 * margin, 40) / np.maximum(
            extent, 1e-9 * extent.max() or 1
        )
        scale = np.minimum(scale, 1.45 * scale.min())
        centres = (positions * scale) @ np.array([1, 1j])
        if 1 < len(centres) <= 3:
            centres *= min(1, 190 / abs(centres[:, None] - centres).max())
        return centres

    def _inside(self, points: np.ndarray, state: np.ndarray | int, gap: float) -> np.ndarray:
        offset = points - self.centres[state]
        across = offset.real / (self.half_widths[state] + gap)
        return np.hypot(across, offset.imag / (self.half_heights[state] + gap)) < 1

    def _arcs(self) -> np.ndarray:
        """Bend an arrow to its right if it has a reverse, or as far as it takes to miss a state."""
        start, end = self.centres[self.source, None], self.centres[self.destination, None]
        n = len(self.centres)
        two_way = np.isin(self.source * n + self.destination, self.destination * n + self.source)
        in_a_row = np.ptp(self.centres.imag) == 0  # Short arrows need room for their captions.
        bulge = np.where(two_way, 17.0 if in_a_row else 13.0, 0.0)[:, None]

        def arcs(along: np.ndarray) -> np.ndarray:
            right = -1j * np.exp(1j * np.angle(end - start))
            return start + (end - start) * along + 4 * along * (1 - along) * bulge * right

        others = np.arange(n)
        for _ in range(5):
            hits = self._inside(arcs(ALONG)[:, :, None], others, gap=5).any(axis=1)
            hits &= (others != self.source[:, None]) & (others != self.destination[:, None])
            bulge[hits.any(axis=1)] += 11
        fine = np.linspace(0, 1, 201)
        first = self._inside(arcs(fine), self.source[:, None], gap=0).sum(axis=1)
        last = self._inside(arcs(fine), self.destination[:, None], gap=1).sum(axis=1)
        leaves, arrives = (np.minimum(count / 200, 0.45)[:, None] for count in (first, last))
        return arcs(leaves + (1 - arrives - leaves) * ALONG)

    def _loop(self, state: int) -> np.ndarray:
        """Put a state's loop on its emptiest side, or on top if the states stand in a row."""
        centre = self.centres[state]
        directions = np.exp(2j * np.pi * np.arange(24) / 24)
        squashed = directions.real / self.half_widths[state]
        rim = 1 / np.hypot(squashed, directions.imag / self.half_heights[state])
        hubs = centre + (rim + 0.6 * LOOP_RADIUS) * directions
        taken = np.append(self.curves[self.source != self.destination], self.centres)
        clearance = np.abs((hubs + 8 * directions)[:, None] - taken).min(axis=1)
        outwards = np.cos(np.angle(directions) - np.angle(centre - self.centres.mean()))
        in_a_row = np.ptp(self.centres.imag) == 0
        best = (directions.imag if in_a_row else np.minimum(clearance, 22) + outwards).argmax()
        circle = hubs[best] - LOOP_RADIUS * directions[best] * np.exp(2j * np.pi * ALONG)
        outside = ALONG[~self._inside(circle, state, gap=0)]
        turn = np.interp(ALONG, [0, 1], [outside[0], outside[-1]])
        return hubs[best] - LOOP_RADIUS * directions[best] * np.exp(2j * np.pi * turn)

    def _caption_spots(self, captions: Sequence[str]) -> np.ndarray:
        """Slide each caption along its arrow to where it covers the least."""
        if not captions:
            return np.empty(0, dtype=complex)
        choices = self.curves[:, 6:-8].copy()
        half = np.array([0.29 * FONT_SIZE * len(caption) + 3 for caption in captions])
        for edge in np.flatnonzero(self.source == self.destination):
            apex = self.curves[edge, len(ALONG) // 2]
            outwards = np.exp(1j * np.angle(apex - self.centres[self.source[edge]]))
            choices[edge] = apex + half[edge] * outwards.real + 7j * outwards.imag
        off_centre = np.abs(ALONG[6:-8] - 0.47)
        spots = choices[:, len(off_centre) // 2].copy()
        for edge in np.tile(np.arange(len(spots)), 3):
            others = np.arange(len(spots)) != edge
            here, width = choices[edge], half[edge]
            cost = (
                20 * _covered(here, spots[others], width + half[others] + 1, 16)
                + 20 * _covered(here, self.centres, width + self.half_widths, 8 + self.half_heights)
                + 3 * _covered(here, self.curves[:, -3], width + 4, 11)
                + 0.5 * _covered(here, self.curves[others].ravel(), width + 1, 9)
            )
            spots[edge] = here[(cost + off_centre).argmin()]
        return spots


def default_positions(n: int, source: np.ndarray, destination: np.ndarray) -> np.ndarray:
    """Place a short line of states in a row, and any other chain round a circle."""
    moves = source != destination
    source, destination = source[moves], destination[moves]
    if n <= 6 and (np.abs(source - destination) == 1).all():
        return np.column_stack([np.arange(n), np.zeros(n)])

    # Following the arrows often gives a tidier circle than the states' own order.
    graph = sparse.csr_array((np.ones(len(source)), (source, destination)), shape=(n, n))
    followed = depth_first_order(graph, 0, directed=False, return_predecessors=False)
    orders = [np.arange(n), np.append(followed, np.setdiff1d(np.arange(n), followed))]
    circles = [np.exp(1j * np.pi * (0.5 - 2 * np.argsort(order) / n)) for order in orders]
    lengths = [np.abs(circle[source] - circle[destination]).sum() for circle in circles]
    return _xy(circles[int(lengths[1] < 0.9 * lengths[0])])


def _covered(
    spots: np.ndarray, things: np.ndarray, width: np.ndarray | float, height: np.ndarray | float
) -> np.ndarray:
    """Count the things within a box round each spot."""
    offset = spots[:, None] - things
    return ((np.abs(offset.real) < width) & (np.abs(offset.imag) < height)).sum(axis=1)


def _xy(points: np.ndarray) -> np.ndarray:
    return np.stack([points.real, points.imag], axis=-1)

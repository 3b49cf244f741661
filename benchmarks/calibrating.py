"""Running tables of simulations, for the calibration scripts."""

import argparse
import sys
import time
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
from timing import print_header, print_row

Measure = Callable[[np.random.Generator], dict[str, Any]]  # One run's numbers, by column.
Table = dict[str, Measure]

# Other columns are percentages.
FORMATS = {"Mean": ".3g", "Truth": ".4g", "Steps": ",.0f", "Length": ",.0f"}


def as_cell(mean: np.ndarray, style: str) -> str:
    """A column with several numbers a run shows their range too."""
    spread = f" ({mean.min():.0%} to {mean.max():.0%})" if mean.ndim else ""
    return format(mean.mean(), style) + spread


def print_table(title: str, table: Table, seeds: range) -> None:
    for k, (name, measure) in enumerate(table.items()):
        began = time.process_time()
        runs = [measure(np.random.default_rng(seed)) for seed in seeds]
        means = {column: np.nanmean([run[column] for run in runs], 0) for column in runs[0]}
        if k == 0:
            print_header(title, *means, "CPU s")
        cells = [as_cell(mean, FORMATS.get(column, ".1%")) for column, mean in means.items()]
        print_row(name, *cells, f"{time.process_time() - began:.1f}")


def run(
    tables: Mapping[Callable[[], Table], int],
    cost: Callable[[], None] | None = None,
    first_seed: int = 1_000_000,
) -> None:
    """Print what the command line asks for. `tables` gives each its default number of seeds."""
    parser = argparse.ArgumentParser(
        description=sys.modules["__main__"].__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("words", nargs="*", help="run only what has one of these in its name")
    parser.add_argument("--seeds", type=int, help="the number of runs for each row")
    parser.add_argument("--first-seed", type=int, default=first_seed)
    options = parser.parse_args()

    def wanted(name: str) -> bool:
        return not options.words or any(word.lower() in name.lower() for word in options.words)

    for table, number in tables.items():
        title, first = table.__name__.replace("_", " ").capitalize(), options.first_seed
        rows = {name: row for name, row in table().items() if wanted(f"{title}: {name}")}
        print_table(title, rows, range(first, first + (options.seeds or number)))
    if cost and wanted("cost"):
        cost()

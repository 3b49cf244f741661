"""From a million-row CSV to a report, against a process that only imports pandas and reads it.

The target is at most 10 times the time, in under 1 GB. Each figure is the best of three fresh
processes. Processor time is shown beside wall time, since a busy machine inflates the latter.
The second table gives the peak memory of reading alone, for which the target is 6 times the file
(its times are processor times).
The last table times a small file, with numba's cache empty and then filled.
"""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.sparse import csr_array
from timing import duration, print_header, print_row, selected

import markov_tools as mt

ROWS = 1_000_000
READ = "import pandas, sys; pandas.read_csv(sys.argv[1])"
READ_PATHS = "import markov_tools, sys; markov_tools.read_paths(sys.argv[1])"
ANALYZE = "from markov_tools.report.command import main; main(standalone_mode=False)"
# A child inherits its parent's ru_maxrss, so the peak is read from Linux's own account.
USAGE = """
import pathlib, re, time
status = pathlib.Path("/proc/self/status")
peak = re.search(r"VmHWM:\\s*(\\d+)", status.read_text())[1] if status.exists() else "nan"
print(time.process_time(), peak)
"""


def stages() -> np.ndarray:
    names = np.array(["", "rest", "walk", "run", "feed", "sleep"])
    return names[mt.simulate(mt.models.five_states(), ROWS, seed=0)]


def subjects(number: int) -> pd.DataFrame:
    clock = pd.date_range("2024-01-01", periods=ROWS // number, freq="30s")
    ids = np.char.add("s", np.arange(number).astype(str)).repeat(len(clock))
    table = pd.DataFrame({"id": ids, "time": np.tile(clock, number), "state": stages()})
    return table.sample(frac=1, random_state=0)


def track() -> pd.DataFrame:
    """A jittery clock with a time zone, and many columns that are not needed."""
    rng = np.random.default_rng(0)
    seconds = 600 * np.arange(ROWS) + rng.integers(-20, 20, ROWS)
    clock = np.datetime64("2000-01-01T00:00:00") + seconds
    columns = {f"x{k}": np.sin(rng.normal(0, 0.3, ROWS).cumsum()).round(6) for k in range(12)}
    return pd.DataFrame({"time": np.char.add(clock.astype(str), "+02:00"), **columns})


def tangle() -> np.ndarray:
    """A walk on which every state has ten links at random, so that no solve is cheap."""
    rng, n = np.random.default_rng(0), 4_000
    links = np.arange(n).repeat(10), rng.integers(n, size=10 * n)
    chain = mt.MarkovChain(csr_array((rng.random(10 * n), links), (n, n)), normalize=True)
    return mt.simulate(chain, ROWS, start=0, seed=0)


def one_column(values: np.ndarray) -> pd.DataFrame:
    return pd.DataFrame({"state": values})


CASES: dict[str, tuple[Callable[[], pd.DataFrame], str]] = {
    "One column of labels": (lambda: one_column(stages()), ""),
    "100 subjects, timestamps, shuffled": (lambda: subjects(100), ""),
    "100,000 subjects, timestamps, shuffled": (lambda: subjects(100_000), ""),
    "One subject, a million timestamps": (lambda: subjects(1), ""),
    "13 columns, two binned, resampled": (track, "--state x0,x1 --bins 6 --step 30min"),
    "Wide, 10,000 rows of 100": (lambda: pd.DataFrame(stages().reshape(-1, 100)), "--wide 0:99"),
    "Four wells, over 500 states": (
        lambda: one_column(mt.simulate(mt.models.four_wells(drive=0.2), ROWS, seed=0)),
        "",
    ),
    "4,000 randomly linked states": (lambda: one_column(tangle()), "--discrete"),
}


def measure(program: str, *arguments: object, repeats: int = 3) -> np.ndarray:
    """Wall seconds, processor seconds and peak megabytes."""
    runs = []
    for _ in range(repeats):
        start = time.perf_counter()
        command = [sys.executable, "-c", program + USAGE, *map(str, arguments)]
        output = subprocess.run(command, check=True, capture_output=True).stdout
        processor, kilobytes = map(float, output.split()[-2:])
        runs.append([time.perf_counter() - start, processor, kilobytes * 1024 / 1e6])
    return np.min(runs, axis=0)


def time_large_files(file: Path, *command: object) -> None:
    print_header("File", "pandas", "Report", "Ratio", "Ratio of processor time", "Peak memory")
    for name, (make, options) in CASES.items():
        if selected(name):
            make().to_csv(file, index=False)
            theirs, ours = measure(READ, file), measure(ANALYZE, *command, *options.split())
            ratios = (f"{ratio:.1f}" for ratio in (ours / theirs)[:2])
            print_row(name, duration(theirs[0]), duration(ours[0]), *ratios, f"{ours[2]:.0f} MB")


def weigh_timestamped_files(file: Path, *command: object) -> None:
    print_header("Timestamped rows", "File", "Reading", "Its peak", "Ratio", "Report", "Its peak")
    labels = stages()
    for rows in (ROWS, 10 * ROWS):
        clock = np.datetime64("2020-01-01T00:00:00") + 30 * np.arange(rows)
        with file.open("w", encoding="utf-8") as stream:
            stream.write("time,state\n")
            for part in clock.reshape(-1, ROWS):
                stream.writelines(map("{},{}\n".format, part.astype(str).tolist(), labels.tolist()))
        size = file.stat().st_size / 1e6
        read, report = measure(READ_PATHS, file, repeats=1), measure(ANALYZE, *command, repeats=1)
        reading = duration(read[1]), f"{read[2]:.0f} MB", f"{read[2] / size:.1f}"
        print_row(
            f"{rows:,}", f"{size:.0f} MB", *reading, duration(report[1]), f"{report[2]:.0f} MB"
        )


def time_small_files(file: Path, *command: object) -> None:
    print_header("Small file", "Run", "Report", "Processor time")
    for rows in (1_000, 25_000):
        one_column(stages()[:rows]).to_csv(file, index=False)
        measure(ANALYZE, *command, repeats=1)  # leaves Python's bytecode, as pip does
        os.environ["NUMBA_CACHE_DIR"] = tempfile.mkdtemp(dir=file.parent)
        for run, repeats in (("first", 1), ("later", 3)):
            seconds = measure(ANALYZE, *command, repeats=repeats)[:2]
            print_row(f"{rows:,} rows", run, *map(duration, seconds))


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        # Without cached bytecode, both sides would mostly time the compiling of their imports.
        os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
        os.environ.setdefault("PYTHONPYCACHEPREFIX", folder)
        file = Path(folder, "data.csv")
        command = "analyze", file, "--html", Path(folder, "report.html")
        time_large_files(file, *command)
        if selected("Timestamped"):
            weigh_timestamped_files(file, *command)
        if selected("Small file"):
            time_small_files(file, *command)


if __name__ == "__main__":
    main()

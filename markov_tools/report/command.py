"""The `markov-tools` command."""

import atexit
import gc
import io
import json
import shlex
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module
from pathlib import Path
from typing import Any

import click

from markov_tools.core.errors import MarkovError
from markov_tools.core.options import in_shell, option
from markov_tools.report.reading_options import reading_options, take_reading_options

EXAMPLES = """\b
Examples:
  markov-tools analyze nights/*.json --missing -1 --html sleep.html
  markov-tools analyze gps.csv --state lat --bins 8 --id bird --time when --step 1h
  markov-tools analyze panel.xlsx --wide jan:dec --absorbing dead --json
  markov-tools analyze clinic.csv --visits --exact dead --allowed well:ill,ill:well,ill:dead
"""


@click.group(context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100})
@click.version_option(package_name="markov-tools")
def main() -> None:
    """Finite Markov chains, from a recording to a verdict."""


@main.command(epilog=EXAMPLES)
@click.argument("files", metavar="FILE...", nargs=-1, required=True)
@reading_options
@click.option("--lag", metavar="N", type=click.IntRange(1), default=1, help="Samples in a step.")
@click.option("--absorbing", metavar="LABEL", multiple=True, help="A final state. Repeatable.")
@click.option("--trim", is_flag=True, help="Keep only the largest connected set of states.")
@click.option("--reducible", is_flag=True, help="The process really is one-way.")
@click.option("--close", is_flag=True, help="Invent the steps that join the paths into a loop.")
@click.option("--burn-in", metavar="N", type=click.IntRange(0), default=0, help="Samples to skip.")
@click.option("--order", metavar="N", type=click.IntRange(1), default=1, help="States remembered.")
@click.option("--hidden", metavar="N", type=click.IntRange(1), help="Fit N hidden states.")
@click.option("--phases", metavar="N", type=click.IntRange(1), help="Split into N phases.")
@click.option("--allowed", metavar="FROM:TO[,...]", multiple=True, help="The possible steps.")
@click.option("--exact", metavar="LABEL", multiple=True, help="Its time of entry is known.")
@click.option("--title", metavar="TEXT", default="", help="A heading for the report.")
@click.option("--seed", metavar="N", type=click.IntRange(0), default=0, help="For resampling.")
@click.option("--html", metavar="FILE", help="Write a self-contained page with pictures.")
@click.option("--json", "as_json", is_flag=True, help="Print JSON instead of the summary.")
@in_shell()
def analyze(files: tuple[str, ...], html: str | None, as_json: bool, **options: Any) -> None:
    """Estimate a Markov chain from FILEs, check it, and look for phases and currents.

    A FILE is delimited text (also gzipped), one label a line, xlsx, JSON or .npy.
    """
    # Imported here so that --help need not wait for pandas.
    with _uncollected():
        from markov_tools.reading import recording
        from markov_tools.report import analysis

        if html is not None:
            import_module("markov_tools.report.page")

    given = take_reading_options(options)
    if options["hidden"] is not None:
        given.setdefault("measurements", "auto")
    options["allowed"] = _steps(options["allowed"]) or None
    try:
        if html is not None:
            analysis.check_destination(html, files)
        found = analysis.analyze(recording.read_paths(files, **given), **options)
        found.command = _as_typed(click.get_current_context())
        output = json.dumps(found.to_dict(), allow_nan=False) if as_json else repr(found)
        if html is not None:
            found.to_html(html)
    except (MarkovError, OSError) as error:
        raise click.ClickException(str(error)) from error
    except MemoryError as error:
        raise click.ClickException("Out of memory. Try fewer files, or fewer states.") from error
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # for labels that the terminal lacks
    click.echo(output)
    if html is not None and not as_json:
        click.echo(f"\nWrote {html}")


@contextmanager
def _uncollected() -> Iterator[None]:
    """Keep imports out of the search for garbage, which would be a third of a small job."""
    gc.disable()
    yield
    gc.freeze()
    gc.enable()
    atexit.register(gc.freeze)


def _steps(lists: tuple[str, ...]) -> list[list[str]]:
    steps = [step.split(":") for text in lists for step in text.split(",")]
    if any(len(step) != 2 for step in steps):
        raise click.BadParameter("write each step as FROM:TO.", param_hint="--allowed")
    return steps


def _as_typed(context: click.Context) -> str:
    """The command that gives this report again. Folders are left out: they are the sender's own."""
    words = ["markov-tools analyze", *(shlex.quote(Path(f).name) for f in context.params["files"])]
    for name, value in context.params.items():
        typed = context.get_parameter_source(name) == click.core.ParameterSource.COMMANDLINE
        if typed and name not in ("files", "html", "as_json"):
            words += [option(name, each) for each in (value if type(value) is tuple else [value])]
    return " ".join(words)

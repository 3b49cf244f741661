"""The options of the command line that go to `read_paths`."""

from collections.abc import Callable
from dataclasses import fields
from typing import Any

import click

from markov_tools.reading.options import CHOICES, Options


def _value(flag: str, metavar: str, text: str, **traits: Any) -> Callable:
    return click.option(flag, metavar=metavar, help=text, **traits)


def _flag(flag: str, text: str) -> Callable:
    return click.option(flag, is_flag=True, default=None, help=text)


def _choice(name: str, text: str) -> Callable:
    return click.option(f"--{name}", type=click.Choice(CHOICES[name]), help=text)


_OPTIONS = [
    _value("--state", "COL[,COL]", "The column of states.", multiple=True),
    _value("--id", "COL[,COL]", "The column of subjects, or none.", multiple=True),
    _value("--time", "COL[,COL]", "The column of times, or none.", multiple=True),
    _value("--by", "COL", "The column that puts the subjects into groups."),
    _value("--weight", "COL", "The count of each pair or weight of each path, or none."),
    _value("--subject", "NAME", "Keep this subject. Repeatable.", multiple=True),
    _value("--wide", "FIRST:LAST", "Each row is a path, along these columns."),
    _value("--pairs", "FROM,TO", "Each row is a step between these columns, or none."),
    _value("--spells", "BEGIN,END", "Each row is a stay between these times, or none."),
    _choice("ends", "Whether a spell includes its end."),
    _value("--split", "MARK", "Each cell or line is a path, with this between its states."),
    _choice("matrix", "The file is a square table of these."),
    _flag("--normalize", "Divide each row of a matrix by its sum."),
    click.option("--jumps/--no-jumps", default=None, help="Continuous time: a row at each change."),
    _flag("--visits", "Continuous time: the rows are snapshots at any times."),
    _value("--step", "30min|rows", "Resample, or take each row as a step."),
    _value("--max-gap", "2h", "When resampling, bridge no longer interval."),
    _value("--dt", "30s", "The time between rows, where the file does not give it."),
    _value("--segment-length", "N", "Start a new path every N samples.", type=int),
    _choice("dates", "How to read 01/02/2024."),
    _choice("clock", "How to read 12:30 or 2023.1."),
    _value("--timezone", "ZONE", "The zone of local times, as in Europe/London."),
    _value("--bins", "N[,N]", "Cut measurements into N equal bins."),
    _value("--edges", "X[,X]", "Cut measurements at these values."),
    _value("--period", "P[,P]", "The period of an angle; 0 for other columns."),
    _flag("--discrete", "The values are states, however many there are."),
    _flag("--measurements", "The values are measurements, for --hidden."),
    _value("--missing", "VALUE", "Marks a gap; '' if nothing does. Repeatable.", multiple=True),
    _value("--rename", "OLD=NEW[,...]", "Name or merge states.", multiple=True),
    _value("--states", "A,B,...", "The order of the states."),
    _choice("spelling", "Are Walk and walk one?"),
    click.option("--header/--no-header", default=None, help="Whether the first row holds names."),
    _value("--separator", "CHAR|tab|space", "What separates the columns."),
    _choice("decimal", "The decimal mark."),
    _value("--sheet", "NAME", "The sheet of a workbook."),
    _value("--encoding", "NAME", "The encoding of text, such as cp1251."),
]


def reading_options(command: Callable) -> Callable:
    """Give a command every option of `read_paths`."""
    for add in reversed(_OPTIONS):
        command = add(command)
    return command


def take_reading_options(options: dict[str, Any]) -> dict[str, Any]:
    """Remove the reading options from a command's own, and return those that were given."""
    taken = {field.name: options.pop(field.name) for field in fields(Options)}
    return {name: value for name, value in taken.items() if value not in (None, ())}

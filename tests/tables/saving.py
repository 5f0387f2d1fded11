"""Saving a table as pandas and R do, and reading it as a user does who follows each question."""

import csv
import re
import shlex
from functools import cache

import pandas as pd
from typer.main import get_command

from decurve import DecurveError
from decurve.cli import app


def as_r(frame, sep=",", decimal=".", corner=True, row_names=True):
    """What write.csv writes, or write.table, which leaves out the corner above the row names."""

    def cell(value):
        if isinstance(value, str):
            return '"{}"'.format(value.replace('"', '""'))
        return "NA" if pd.isna(value) else str(value).replace(".", decimal)

    rows = [[str(row[0] + 1)] * row_names + list(row[1:]) for row in frame.itertuples()]
    header = [""] * (corner and row_names) + list(frame)
    return "".join(sep.join(map(cell, row)) + "\n" for row in [header, *rows])


FORMS = {
    "pandas": lambda frame: frame.to_csv(index=False),
    "pandas, tabs": lambda frame: frame.to_csv(index=False, sep="\t"),
    "pandas, quoted": lambda frame: frame.to_csv(index=False, quoting=csv.QUOTE_ALL),
    "write.csv, no row names": lambda frame: as_r(frame, row_names=False),
}
NUMBERED_FORMS = {
    "pandas, index": lambda frame: frame.to_csv(),
    "pandas, decimal commas": lambda frame: frame.to_csv(sep=";", decimal=","),
    "pandas, saved twice": lambda frame: frame.reset_index(names="Unnamed: 0").to_csv(),
    "pandas, reset": lambda frame: frame.reset_index().to_csv(index=False),
    "write.csv": as_r,
    "write.csv2": lambda frame: as_r(frame, ";", ","),
    "write.table": lambda frame: as_r(frame, " ", corner=False),
    "write.csv twice": lambda frame: as_r(frame.set_axis(frame.index + 1).reset_index(names="X")),
    "readr": lambda frame: as_r(frame.reset_index(names="...1"), row_names=False),
    "numbered by hand": lambda frame: frame.assign(No=frame.index + 1).to_csv(index=False),
}


def saved(frame, rng, order_matters=False):
    """The table in some form, its columns shuffled, and its rows too if their order is not lost."""
    name, write = list((FORMS | NUMBERED_FORMS).items())[rng.integers(14)]
    frame = frame.iloc[:, rng.permutation(frame.shape[1])]
    if rng.random() < 0.7 and (name in NUMBERED_FORMS or not order_matters):
        frame = frame.iloc[rng.permutation(len(frame))]
    return write(frame if order_matters or rng.random() < 0.5 else frame.reset_index(drop=True))


@cache
def _options():
    commands = get_command(app).commands
    return {flag: p for p in commands["compare"].params for flag in p.opts + p.secondary_opts}


def advice(error):
    """The keywords of each answer, as the command line takes the options that a question offers."""
    offered = re.search(r" Pass (--.*?)\.( In Python.*)?$", str(error))
    for answer in offered[1].split(", or ") if offered else ():
        words, found = shlex.split(re.sub(r" (if|for|to) .*", "", answer)), {}
        while words:
            option = _options()[flag := words.pop(0)]
            if option.multiple:
                found.setdefault(option.name, []).append(words.pop(0))
            else:
                found[option.name] = flag in option.opts if option.is_flag else words.pop(0)
        yield {"weight": None} if "unweighted" in found else found


def outcomes(read, **options):
    """What each chain of answers leads to. An error that offers no answer is raised."""
    try:
        yield read(**options)
    except DecurveError as error:
        if not (answers := list(advice(error))) and not options:
            raise
        for answer in answers:
            more = {k: options.get(k, []) + v for k, v in answer.items() if isinstance(v, list)}
            if more or not answer.keys() & options.keys():
                yield from outcomes(read, **options | answer | more)

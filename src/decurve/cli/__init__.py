"""The command line. Commands import what they need when they run, so that `--help` is instant."""

import pkgutil
import sys
from importlib import import_module

import typer

from decurve.cli import commands
from decurve.errors import DecurveError

app = typer.Typer(
    help="See how information flows through a graph or a neural network.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
app.callback()(lambda: None)
for _module in pkgutil.iter_modules(commands.__path__):
    app.command()(getattr(import_module(f"{commands.__name__}.{_module.name}"), _module.name))


def main(arguments: list[str] | None = None) -> None:
    try:
        app(arguments, prog_name="decurve")
    except DecurveError as error:
        typer.echo(f"Error: {error}", err=True)
        sys.exit(1)

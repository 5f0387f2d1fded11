"""The command line. Commands import what they need when they run, so that `--help` is instant."""

import pkgutil
import sys
import warnings
from importlib import import_module
from io import TextIOWrapper
from typing import Any

import typer
from typer.core import TyperCommand

from decurve.cli import commands
from decurve.cli.weight_questions import LENGTHS_UNSAID
from decurve.errors import DecurveError


class _Command(TyperCommand):
    """Refuses a second value for an option that takes one, where Click would drop the first."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        given: list[Any] = self.make_parser(ctx).parse_args(args=list(args))[2]
        for option in (each for each in given if given.count(each) > 1 and not each.multiple):
            spellings = [*option.opts, *option.secondary_opts]
            if not option.is_flag or len(set(spellings) & set(args)) > 1:
                raise DecurveError(f"{' or '.join(spellings)} can be given only once.")
        LENGTHS_UNSAID.set(any(p.name == "lengths" and p not in given for p in self.params))
        return super().parse_args(ctx, args)


app = typer.Typer(
    help="See how information flows through a graph or a neural network.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
app.callback()(lambda: None)
for _module in pkgutil.iter_modules(commands.__path__):
    _function = getattr(import_module(f"{commands.__name__}.{_module.name}"), _module.name)
    app.command(cls=_Command)(_function)


def main(arguments: list[str] | None = None) -> None:
    """Run the command line. A user's mistake is one message and the exit status 1."""
    if isinstance(sys.stdout, TextIOWrapper):
        # As on standard error, a character that the console lacks is printed as its escape.
        sys.stdout.reconfigure(errors="backslashreplace")
    warnings.filterwarnings("ignore", "`torch.jit.script` is")  # PyG calls it when it is imported.
    try:
        app(arguments, prog_name="decurve")
    except DecurveError as error:
        typer.echo(f"Error: {error}", err=True)
        sys.exit(1)
    except MemoryError:
        typer.echo("Error: The memory ran out. Try fewer or smaller graphs at a time.", err=True)
        sys.exit(1)

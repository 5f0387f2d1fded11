"""The command line. Commands import what they need when they run, so that `--help` is instant."""

import sys
import warnings
from importlib import import_module
from inspect import cleandoc
from io import TextIOWrapper
from typing import Annotated, Any

import typer
from typer.core import TyperArgument, TyperCommand, TyperGroup, TyperOption

from decurve.cli.headings import Heading
from decurve.cli.weight_questions import LENGTHS_UNSAID
from decurve.errors import DecurveError

# Each is the function of that name in the module of that name in `commands`.
COMMANDS = {
    "Networks": ("curvature", "surprise", "communities", "rewire", "compare"),
    "Attention, and the layers of a model": ("demo", "inspect", "measure", "report"),
    "Graph networks": ("train", "predict", "sweep", "models", "download", "expressivity"),
}


# Typer draws its panels only with Rich, which is slow to load. These classes write them as text.
class _Group(TyperGroup):
    def format_commands(self, ctx: Any, formatter: Any) -> None:
        width = max(map(len, self.commands))
        for heading, names in COMMANDS.items():
            with formatter.section(heading):
                formatter.write_dl(
                    [(n.ljust(width), self.commands[n].get_short_help_str(80)) for n in names]
                )


class _Command(TyperCommand):
    def collect_usage_pieces(self, ctx: Any) -> list[str]:
        return [*(name for name, _ in self._arguments()), "[OPTIONS]"]

    def format_options(self, ctx: Any, formatter: Any) -> None:
        sections: dict[str, list[Any]] = {"Arguments": self._arguments()}
        sections |= {heading.value: [] for heading in Heading}
        for option in (each for each in self.params if isinstance(each, TyperOption)):
            sections[str(option.rich_help_panel)].append(option.get_help_record(ctx))
        for heading, rows in sections.items():
            if rows:
                with formatter.section(heading):
                    formatter.write_dl(rows)

    def _arguments(self) -> list[tuple[str, str]]:
        return [(str(p.metavar), str(p.help)) for p in self.params if isinstance(p, TyperArgument)]

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        """Refuse a second value for an option that takes one, where Click would drop the first."""
        given: list[Any] = self.make_parser(ctx).parse_args(args=list(args))[2]
        for option in (each for each in given if given.count(each) > 1 and not each.multiple):
            spellings = [*option.opts, *option.secondary_opts]
            if not option.is_flag or len(set(spellings) & set(args)) > 1:
                raise DecurveError(f"{' or '.join(spellings)} can be given only once.")
        LENGTHS_UNSAID.set(any(p.name == "lengths" and p not in given for p in self.params))
        return super().parse_args(ctx, args)


app = typer.Typer(
    cls=_Group,
    epilog="`decurve COMMAND --help` shows an example and the options of a command.",
    help="See how information flows through a graph or a neural network.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
for _name in (name for names in COMMANDS.values() for name in names):
    _function = getattr(import_module(f"decurve.cli.commands.{_name}"), _name)
    # Click does not refill a paragraph that begins with \b.
    _help = cleandoc(_function.__doc__).replace("\n\nExample", "\n\n\b\nExample")
    app.command(cls=_Command, help=_help)(_function)


def _show_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        typer.echo(f"decurve {version('decurve')}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, help="Show the version and exit.")
    ] = False,
) -> None:
    """The options that come before a command."""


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

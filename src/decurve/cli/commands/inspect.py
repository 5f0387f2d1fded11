import json
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument

from decurve.cli import measure_options
from decurve.cli.headings import Heading
from decurve.cli.output import show, table
from decurve.errors import DecurveError

if TYPE_CHECKING:
    from decurve.report import Inspection

_ROWS = 5


def inspect(
    models: Annotated[
        list[str],
        Argument(
            metavar="MODEL [MODEL]",
            help="A Hugging Face name or folder, of a model or an adapter. Two are compared.",
        ),
    ],
    text: Annotated[
        list[str] | None,
        Heading.INPUT.option(metavar="TEXT", help="A text. Give two to compare them."),
    ] = None,
    text_file: Annotated[
        list[Path] | None, Heading.INPUT.option(metavar="FILE", help="A text, from a file.")
    ] = None,
    chat: Annotated[
        list[Path] | None,
        Heading.INPUT.option(metavar="FILE", help="A chat, as a JSON list of messages."),
    ] = None,
    image: Annotated[
        list[Path] | None,
        Heading.INPUT.option(metavar="FILE", help="An image. Give two to compare them."),
    ] = None,
    out: Annotated[
        Path | None,
        Heading.OUTPUT.option(
            "--out",
            "-o",
            metavar="DIR",
            help="The folder for the report and the tables.  [default: runs/MODEL]",
        ),
    ] = None,
    tokens: Annotated[
        int | None, Heading.INPUT.option(metavar="N", help="Keep only this many tokens of a text.")
    ] = None,
    layers: measure_options.Layers = None,
    heads: measure_options.Heads = None,
    sample: measure_options.Sample = None,
    kind: measure_options.Kind = None,
    symmetrize: measure_options.Symmetrize = None,
    sinks: measure_options.Sinks = None,
    scale_by_values: measure_options.ScaleByValues = None,
    device: Annotated[
        str | None,
        Heading.MACHINE.option(
            metavar="NAME", help="Where the model runs, such as cuda.  [default: cpu]"
        ),
    ] = None,
    jobs: Annotated[
        int | None,
        Heading.MACHINE.option(metavar="N", help="How many cores to use.  [default: all]"),
    ] = None,
) -> None:
    """Measure a pretrained model's attention on a text or an image.

    Example:
      decurve inspect openai-community/gpt2 --text "The cat sat down."

    It writes a report, with flow.csv (heads), pairs.csv (pairs of tokens) and layers.csv (whole
    layers). Two models, or two inputs, are compared head by head. No code from the Hugging Face hub
    is run.
    """
    if bool(text or text_file or chat) == bool(image):
        raise DecurveError("Give the model either --text or --image. A chat is a text too.")
    if len(models) > 2:
        raise DecurveError("Name one model, or two to compare. A text goes in quotes after --text.")
    options = measure_options.given_options(layers=layers, heads=heads, sample=sample, sinks=sinks)
    options |= measure_options.given_options(
        kind=kind, symmetrize=symmetrize, scale_by_values=scale_by_values
    )

    import decurve
    from decurve.overwriting import check_overwriting
    from decurve.tables import read_text
    from decurve.trace.folder import check_room

    texts: list[Any] = [*(text or ()), *(read_text(file).rstrip("\n") for file in text_file or ())]
    texts += map(_messages, chat or ())
    names = [Path(model).resolve().name for model in models]
    out = out or Path("runs", "-and-".join(names))
    folders = [out] if len(models) == 1 else [out / f"{k}-{n}" for k, n in enumerate(names, 1)]
    files = [*(text_file or ()), *(chat or ()), *(image or ())]
    for folder in folders:
        check_room(folder, files)
    if len(models) == 2:
        compared = [out / f"comparison.{suffix}" for suffix in ("csv", "png", "html")]
        check_overwriting(implied=compared, inputs=files)
    options |= {"image": image, "tokens": tokens, "device": device, "jobs": jobs}
    found = [
        decurve.inspect(model, texts or None, out=folder, **options)
        for model, folder in zip(models, folders, strict=True)
    ]
    for inspection in found:
        show(*_summary(inspection))
    if 2 in (len(found), len(image or texts)):
        show(*_compare(found, out))


def _messages(file: Path) -> list[Any]:
    """A chat from a JSON file, which holds its messages alone or under the key "messages"."""
    from decurve.tables import read_text

    try:
        chat = json.loads(read_text(file))
    except json.JSONDecodeError as error:
        raise DecurveError(f"{file} is not JSON: {error}.") from error
    messages = chat.get("messages") if isinstance(chat, dict) else chat
    if not (isinstance(messages, list) and messages and isinstance(messages[0], dict)):
        raise DecurveError(
            f'{file} must hold a list such as [{{"role": "user", "content": "Hi"}}].'
        )
    return messages


def _summary(inspection: "Inspection") -> Iterator[Any]:
    from decurve.report.finding.wording import number

    finding, flow, pairs = inspection.finding, inspection.flow, inspection.lowest_pairs(_ROWS)
    assert finding is not None
    lead = f"{inspection.name}: {finding.headline} {finding.verdict}"
    yield "\n\n".join([lead, *finding.notes]) + "\n"
    differ = (pairs["receiver_token"] != pairs["sender_token"]).all()
    among = " of different words" * bool(differ and (flow["kind"] == "ollivier").all())
    view = ", without the sinks and the idle heads" * bool(flow["sinks"].any())
    yield f"The heads with the lowest pairs{among}{view}:"
    rows = (
        (
            *(row.graph, inspection.terms.layer_names[row.layer], row.head),
            f"{row.receiver_token!r} ({row.receiver})",
            f"{row.sender_token!r} ({row.sender})",
            number(row.curvature),
        )
        for row in pairs.itertuples()
    )
    yield table(["input", "layer", "head", "receiver", "sender", "curvature"], rows, [0, 2, 5])
    yield f"\nWrote {inspection.report}, with flow.csv, pairs.csv and layers.csv beside it."


def _compare(found: list["Inspection"], out: Path) -> Iterator[Any]:
    """Write the comparison of two models, or of one model's two inputs, and give its summary."""
    from matplotlib.figure import Figure

    from decurve.report import compare_heads, plot_comparison, write_report
    from decurve.report.finding.wording import number
    from decurve.report.plots.network_figure import write_figure
    from decurve.tables import write_table

    heads, figure = compare_heads(*found), Figure((6, 5), layout="constrained")
    write_table(heads, out / "comparison.csv")
    plot_comparison(heads, ax=figure.add_subplot())
    write_figure(figure, out / "comparison.png")
    page = f" and {write_report(found, out / 'comparison.html').name}" if len(found) == 2 else ""
    active = heads[~(heads["idle_first"] & heads["idle_second"])]
    rows = (
        (
            *(found[0].terms.layer_names[row.layer], row.head),
            number(row.median_first) + " idle" * row.idle_first,
            number(row.median_second) + " idle" * row.idle_second,
            number(row.median_change, sign="+"),
        )
        for row in active.loc[active["median_change"].abs().nlargest(_ROWS).index].itertuples()
    )
    view = " without the sinks" * bool(heads.filter(like="sinkless_").any(axis=None))
    yield f"\nThe heads whose median curvature{view} differs most:"
    yield table(["layer", "head", "first", "second", "change"], rows, numbers=4)
    yield f"\nWrote {out / 'comparison.csv'}, with comparison.png{page} beside it."

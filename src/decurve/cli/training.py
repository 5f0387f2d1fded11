"""What the commands that train have in common."""

from pathlib import Path
from typing import Annotated, Any

from decurve.cli.headings import Heading
from decurve.cli.output import show

Data = Annotated[
    str | None,
    Heading.INPUT.option(
        metavar="PATH",
        help="A table of SMILES, an SD file, a network, a data set's folder or zip, or the "
        "name of a benchmark.",
    ),
]
Epochs = Annotated[
    int | None,
    Heading.TRAINING.option(metavar="N", help="How many passes to make over the training graphs."),
]
Seed = Annotated[
    int | None,
    Heading.TRAINING.option(metavar="N", help="The seed of the weights, the batches and dropout."),
]
Assignments = Annotated[
    list[str] | None,
    Heading.TRAINING.option(
        "--set",
        metavar="KEY=VALUE",
        help="Set any key of the config, as in train.lr=0.002. May be repeated.",
    ),
]
Smiles = Annotated[
    str | None,
    Heading.READING.option(metavar="COLUMN", help="The column that holds the molecules."),
]
Directed = Annotated[
    bool | None,
    Heading.READING.option(
        "--directed/--undirected",
        help="Whether a network's edges have a direction. By default, as its file shows.",
    ),
]
Imports = Annotated[
    list[str] | None,
    Heading.INPUT.option(
        "--import",
        metavar="MODULE",
        help="Allow a stored run to use your code in this module. May be repeated.",
    ),
]


def show_results(metrics: dict[str, Any], out: Path) -> None:
    """Print the scores of a finished run, its finding and its problems, and where to look next."""
    from decurve.report import findings
    from decurve.train.loop.ranks import is_follower
    from decurve.train.summary import describe

    if is_follower():
        return
    show(*describe(metrics))
    if "folds" not in metrics and (finding := findings(out)):
        show(str(finding))
    if problems := _problems(out):
        show(*problems)
    report = out / "report.html"
    show(f"Open {report}" if report.exists() else f"The run is in {out}")


def _problems(out: Path) -> list[str]:
    """What the diagnosis found. Of several folds, it is that of the first with a problem."""
    from decurve.report.diagnosis.diagnosis import read_diagnosis
    from decurve.runs import runs_within

    for folder in runs_within(out):
        _, found = read_diagnosis(folder) or (0, None)
        whose = "the last epoch" + f" of {folder.name}" * (folder != out)
        if isinstance(found, str):
            return [f"The model of {whose} could not be diagnosed. {found}"]
        if found is not None and len(found.problems):
            return [f"Diagnosis of {whose}. {found.headline}", *found.problem_lines()]
    return []

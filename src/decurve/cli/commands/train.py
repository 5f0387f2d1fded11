from pathlib import Path
from typing import Annotated

from decurve.cli.headings import Heading
from decurve.cli.reading_options import EncodingOption
from decurve.cli.training import (
    Assignments,
    Data,
    Directed,
    Epochs,
    Imports,
    Seed,
    Smiles,
    show_results,
)


def train(
    out: Annotated[
        Path,
        Heading.OUTPUT.option(
            "--out",
            "-o",
            metavar="DIR",
            help="The folder for the model, its scores and its report.",
        ),
    ],
    model: Annotated[
        str | None,
        Heading.TRAINING.option(
            metavar="NAME",
            help="One of `decurve models`, or your own as module:function. By default, one that "
            "suits the data.",
        ),
    ] = None,
    data: Data = None,
    config: Annotated[
        str | None,
        Heading.TRAINING.option(
            metavar="FILE",
            help="A TOML file, or the name of a recipe such as zinc or expgnn. The other "
            "options override it.",
        ),
    ] = None,
    target: Annotated[
        list[str] | None,
        Heading.INPUT.option(metavar="COLUMN", help="The column to predict. May be repeated."),
    ] = None,
    smiles: Smiles = None,
    task: Annotated[
        str | None,
        Heading.INPUT.option(
            metavar="NAME",
            help="regression, classification or multilabel. By default, as the targets show.",
        ),
    ] = None,
    split: Annotated[
        str | None,
        Heading.INPUT.option(
            metavar="NAME",
            help="How the data are split for validation and test: random, scaffold, or given "
            "(as the data say).",
        ),
    ] = None,
    metric: Annotated[
        str | None,
        Heading.TRAINING.option(
            metavar="NAME", help="The validation score that chooses the best epoch."
        ),
    ] = None,
    start_from: Annotated[
        Path | None,
        Heading.TRAINING.option(metavar="DIR", help="Begin with the weights of this run."),
    ] = None,
    epochs: Epochs = None,
    batch_size: Annotated[
        int | None,
        Heading.TRAINING.option(
            metavar="N", help="How many graphs a step takes, over all devices."
        ),
    ] = None,
    lr: Annotated[
        float | None, Heading.TRAINING.option(metavar="X", help="The peak learning rate.")
    ] = None,
    seed: Seed = None,
    folds: Annotated[
        int | None, Heading.TRAINING.option(metavar="K", help="Cross-validate with K folds.")
    ] = None,
    needs: Annotated[
        int | None,
        Heading.TRAINING.option(
            metavar="HOPS",
            help="How many hops information must cross for the task. The diagnosis says whether "
            "the model reaches that far.",
        ),
    ] = None,
    devices: Annotated[
        int | None,
        Heading.MACHINE.option(
            metavar="N", help="How many GPUs, or CPU processes, to use on each machine."
        ),
    ] = None,
    nodes: Annotated[
        int | None,
        Heading.MACHINE.option(
            metavar="N",
            help="How many machines to use, as in the --nodes of srun or the --nnodes of torchrun.",
        ),
    ] = None,
    tensorboard: Annotated[
        bool, Heading.OUTPUT.option("--tensorboard", help="Also log to DIR/tensorboard.")
    ] = False,
    directed: Directed = None,
    encoding: EncodingOption = None,
    imports: Imports = None,
    assign: Assignments = None,
) -> None:
    """Train a graph network, and record the curvature of its layers.

    Examples:
      decurve train --data measured.csv --target solubility --out runs/first
      decurve train --config zinc --out runs/zinc

    The same command on the same folder resumes an interrupted run.
    """
    from decurve.train import fit
    from decurve.train.config.layering import assignments

    flags = {
        "model.name": model,
        "data.path": data,
        "data.targets": target or None,
        "data.smiles": smiles,
        "data.task": task,
        "data.split": split,
        "data.directed": directed,
        "data.encoding": encoding,
        "train.metric": metric,
        "train.start_from": start_from,
        "data.folds": folds,
        "train.epochs": epochs,
        "train.batch_size": batch_size,
        "train.lr": lr,
        "probe.needs": needs,
        "seed": seed,
        "machine.devices": devices,
        "machine.nodes": nodes,
        "output.tensorboard": tensorboard or None,
    }
    settings = flags | assignments(assign or ())
    show_results(fit(config, out=out, settings=settings, imports=imports or ()), out)

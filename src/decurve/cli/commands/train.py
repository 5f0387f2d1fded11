from pathlib import Path
from typing import Annotated

import typer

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
    out: Annotated[Path, typer.Option("--out", "-o", metavar="DIR", help="The run's folder.")],
    model: Annotated[
        str | None,
        typer.Option(
            metavar="NAME",
            help="One of `decurve models`, or your own as module:function. By default, one that "
            "suits the data.",
        ),
    ] = None,
    data: Data = None,
    config: Annotated[
        str | None,
        typer.Option(
            metavar="FILE",
            help="A TOML file, or a recipe such as zinc or expgnn. Flags override it.",
        ),
    ] = None,
    target: Annotated[
        list[str] | None, typer.Option(metavar="COLUMN", help="What to predict; may be repeated.")
    ] = None,
    smiles: Smiles = None,
    task: Annotated[
        str | None, typer.Option(metavar="NAME", help="regression, classification or multilabel.")
    ] = None,
    split: Annotated[
        str | None, typer.Option(metavar="NAME", help="random, scaffold, or given by the data.")
    ] = None,
    metric: Annotated[
        str | None, typer.Option(metavar="NAME", help="The score that chooses the epoch.")
    ] = None,
    start_from: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Begin with the weights of this run.")
    ] = None,
    epochs: Epochs = None,
    batch_size: Annotated[
        int | None, typer.Option(metavar="N", help="Graphs in a step, over all devices.")
    ] = None,
    lr: Annotated[float | None, typer.Option(metavar="X", help="The peak learning rate.")] = None,
    seed: Seed = None,
    folds: Annotated[int | None, typer.Option(metavar="K", help="Cross-validate.")] = None,
    needs: Annotated[
        int | None,
        typer.Option(metavar="HOPS", help="How far the task must see, for the diagnosis."),
    ] = None,
    devices: Annotated[
        int | None, typer.Option(metavar="N", help="GPUs, or CPU processes, on each node.")
    ] = None,
    nodes: Annotated[
        int | None, typer.Option(metavar="N", help="Machines, under torchrun or srun.")
    ] = None,
    tensorboard: Annotated[
        bool, typer.Option("--tensorboard", help="Also log to DIR/tensorboard.")
    ] = False,
    directed: Directed = None,
    encoding: EncodingOption = None,
    imports: Imports = None,
    assign: Assignments = None,
) -> None:
    """Train a network and record the curvature of its layers.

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

from collections.abc import Hashable
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

from typer import Option

from decurve.cli.grouping import with_option_groups
from decurve.cli.output import show
from decurve.cli.study.definition import Definition
from decurve.cli.study.edges import EdgeChoice
from decurve.cli.study.outputs import Outputs
from decurve.cli.study.sources import Sources
from decurve.errors import DecurveError


@dataclass(frozen=True)
class Grouping:
    """Which graphs are compared with which."""

    groups: Annotated[
        Path | None,
        Option(
            metavar="FILE",
            help="A table with each file's name and group. Without it, each folder is a group.",
        ),
    ] = None
    group_column: Annotated[
        str | None, Option(metavar="COLUMN", help="The column of that table with the groups.")
    ] = None
    key_column: Annotated[
        str | None, Option(metavar="COLUMN", help="The column of that table that names the graphs.")
    ] = None
    between: Annotated[
        tuple[str, str] | None,
        Option(metavar="FIRST SECOND", help="The two groups. Differences are SECOND less FIRST."),
    ] = None
    paired: Annotated[bool, Option("--paired", help="Each subject has a graph in both groups.")] = (
        False
    )
    subject_column: Annotated[
        str | None, Option(metavar="COLUMN", help="With --paired, the column with the subjects.")
    ] = None

    def check(self) -> None:
        """Refuse options that do not go together, before anything is read."""
        if self.groups is None and (self.group_column or self.subject_column):
            raise DecurveError("--group-column and --subject-column need --groups.")
        if self.subject_column and not self.paired:
            raise DecurveError("--subject-column needs --paired.")

    def keywords(self, names: list[Hashable], sources: Sources, err: bool) -> dict[str, Any]:
        """The arguments of `decurve.studies.compare` for graphs with these names."""
        from decurve.studies.readers.groups import read_groups

        if self.groups is not None:
            rows = read_groups(
                self.groups,
                names,
                sources.encoding,
                self.key_column,
                self.group_column,
                self.paired,
                self.subject_column,
            )
            groups, subjects = rows.groups, rows.subjects
            show(f"Read {self.groups.name}: {rows.note}", err=err)
        elif all("/" in str(name) for name in names):
            groups = {name: str(name).partition("/")[0] for name in names}
            subjects = {name: str(name).partition("/")[2] for name in names}
        else:
            raise DecurveError("Give the groups with --groups FILE, or give a folder for each.")
        return {
            "groups": groups,
            "between": self.between,
            "paired": subjects if self.paired else None,
        }


@with_option_groups
def compare(
    grouping: Grouping,
    outputs: Outputs,
    definition: Definition,
    sources: Sources,
    edges: EdgeChoice,
    permutations: Annotated[int, Option(min=1, help="How often the groups are dealt anew.")] = 9999,
    seed: Annotated[int, Option(min=0, help="The seed of the permutations.")] = 0,
    top: Annotated[int, Option(min=0, help="How many nodes and edges to list.")] = 10,
) -> None:
    """Test where two groups of networks differ in curvature."""
    import pandas as pd

    import decurve
    from decurve.cli.study.tested import write_and_print
    from decurve.studies.graphs.cohort import check_same_nodes
    from decurve.studies.significance.comparison import clearest_first
    from decurve.studies.significance.design import GroupDesign

    keywords = definition.keywords()
    grouping.check()
    sources.check()
    edges.check(definition.lengths)
    outputs.check([*sources.paths, sources.labels, grouping.groups])

    data = sources.load(edges, outputs.to_stdout, skip=grouping.groups)
    if isinstance(data, decurve.Graph):
        raise DecurveError("A comparison needs many graphs: a folder, several files or a stack.")
    graphs = decurve.studies.cohort(data)
    groups = grouping.keywords(list(graphs), sources, outputs.to_stdout)
    # Mistakes in the cohort are found before it is measured.
    design = GroupDesign.of(pd.Index(list(graphs)), **groups)
    check_same_nodes({name: graph.nodes for name, graph in graphs.items()})
    result = decurve.curvature(graphs, **keywords)
    found = decurve.studies.compare(result, **groups, permutations=permutations, seed=seed)

    (first, second), others = found.groups, len(graphs) - len(found.members)
    heading = [
        f"Curvature ({found.kind}) of {second!r} ({len(design.second)} graphs) less {first!r} "
        f"({len(design.first)} graphs){', paired' * found.paired}",
        *[f"Left out, being in other groups: {others:,} graphs"] * bool(others),
        f"{found.draws:,} permutations; p_corrected allows for all edges, nodes and statistics",
    ]
    columns = ["difference", "effect_size", "t"]
    write_and_print(
        found,
        outputs,
        lambda: decurve.report.comparison_figure(found),
        heading,
        columns,
        clearest_first,
        top,
    )

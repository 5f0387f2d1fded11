from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from decurve.cli.output import show


def report(
    folders: Annotated[
        list[Path], Argument(metavar="DIR...", help="Runs, or a folder that holds runs.")
    ],
    out: Annotated[
        Path | None,
        Option("--out", "-o", help="[default: DIR/report.html, or comparison.html for several]"),
    ] = None,
    graph: Annotated[
        int | None, Option(help="The graph on which the page opens. [default: one of median size]")
    ] = None,
) -> None:
    """Write the HTML report of a run, or compare several runs side by side."""
    from decurve.report.analysis.run import as_runs
    from decurve.report.analysis.seeds import findings_over_seeds
    from decurve.report.page.run_page import report_path, write_report

    path = report_path(folders, out)
    runs = as_runs(folders, save=True)
    write_report(runs, path, graph)
    for run in runs:
        if run.finding:
            summary = f"{run.name}: {run.finding.headline} {run.finding.verdict}"
            show(str(run.finding) if len(runs) == 1 else summary)
    for name, finding in findings_over_seeds(runs).items():
        show(f"Over {name}: {finding}")
    show(f"Wrote {path}.")

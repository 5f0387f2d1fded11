from pathlib import Path
from typing import Annotated

from typer import Argument

from decurve.cli.headings import Heading
from decurve.cli.output import show


def report(
    folders: Annotated[
        list[Path],
        Argument(metavar="DIR...", help="The folders of runs, or a folder that holds them."),
    ],
    out: Annotated[
        Path | None,
        Heading.OUTPUT.option(
            "--out",
            "-o",
            metavar="FILE",
            help="The page.  [default: DIR/report.html, or comparison.html for several runs]",
        ),
    ] = None,
    graph: Annotated[
        int | None,
        Heading.OUTPUT.option(
            metavar="N",
            help="Open the page on graph N.  [default: a graph of median size]",
        ),
    ] = None,
) -> None:
    """Write the HTML report of a run, or compare several runs.

    Examples:
      decurve report runs/demo
      decurve report runs/gin runs/grit -o comparison.html
    """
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

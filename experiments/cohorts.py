"""Two published cohorts, each put through one `decurve compare`.

    python experiments/cohorts.py ageing|mice DATA OUT [OPTION]...

The matrices are unpacked into OUT, the command runs there with any further options, and the ageing
study's results are set beside the published ones. DATA is a folder with these files.

ageing, from github.com/asamallab/Curvature-FCN-Aging: `correlations.npz`, whose array `upper` has
32,767 times each subject's upper triangle; `participants.tsv` (cohort, sex); `regions.csv` (name,
system); and Tables S3 and S5 as `published_means.csv` and `published_regions.csv`.

mice, from github.com/graspologic-org/graspologic: the folder of edge lists as `edgelists.tar.gz`,
`participants.csv` and `blocks.csv`.
"""

import resource
import shlex
import subprocess
import sys
import tarfile
import time
from pathlib import Path

import numpy as np
import pandas as pd
from scipy import stats

COMMANDS = {
    "ageing": "matrices.npy --groups participants.tsv --group-column cohort "
    "--between young elderly --covariate sex --signs positive --density 0.02:0.5 --connected "
    "--unweighted --kind lly --node-curvature sum --curves curves.csv",
    "mice": "edgelists --undirected --groups participants.csv --group-column genotype "
    "--covariate sex",
}
SHARED = (
    "--labels regions.csv --system-column system --nodes nodes.csv --graphs graphs.csv "
    "--systems systems.csv --baselines baselines.csv --methods methods.txt --plot figure.png"
)


def unpack_ageing(data, out):
    upper = np.load(data / "correlations.npz")["upper"] / 32767
    matrices = np.zeros((len(upper), 200, 200))
    matrices[:, *np.triu_indices(200, 1)] = upper
    np.save(out / "matrices.npy", matrices + matrices.mT)
    for name in "participants.tsv", "regions.csv":
        (out / name).write_bytes((data / name).read_bytes())


def unpack_mice(data, out):
    with tarfile.open(data / "edgelists.tar.gz") as archive:
        archive.extractall(out, filter="data")
    (out / "participants.csv").write_bytes((data / "participants.csv").read_bytes())
    blocks = pd.read_csv(data / "blocks.csv")
    regions = blocks.loc[blocks.index.repeat(blocks.j - blocks.i)]

    names = [f"{side}{number}" for number, side in enumerate(regions.hemisphere)]
    pd.DataFrame({"name": names, "system": regions.block}).to_csv(out / "regions.csv", index=False)


def print_agreement(data, out):
    groups = ["young", "elderly"]
    means = pd.read_csv(data / "published_means.csv")
    curves = pd.read_csv(out / "curves.csv").query("level == 'graph' and name == 'mean'")
    curves = curves.set_index((100 * curves.density).round()).loc[means.density_percent]
    gaps = abs(curves[[f"mean_{group}" for group in groups]].to_numpy() - means[groups].to_numpy())
    print(f"Means at {len(means)} densities: at most {gaps.max():.4f} from the published ones")

    theirs = pd.read_csv(data / "published_regions.csv", index_col="name")
    ours = pd.read_csv(out / "nodes.csv", index_col="node").loc[theirs.index]
    for group in groups:
        ratio = ours[f"mean_{group}"] / theirs[f"auc_{group}"]
        correlation = ours[f"mean_{group}"].corr(theirs[f"auc_{group}"])
        print(
            f"Regions of the {group}: r = {correlation:.4f}, "
            f"from {ratio.min():.3f} to {ratio.max():.3f} times the published areas"
        )
    difference = (ours.mean_elderly - ours.mean_young).corr(theirs.auc_elderly - theirs.auc_young)
    print(f"Differences between the groups: r = {difference:.4f}")
    published = theirs.p_fdr <= 0.05
    for rule, p in ("FDR", stats.false_discovery_control(ours.p)), ("FWE", ours.p_corrected):
        found = p <= 0.05
        print(
            f"{rule}: {found.sum()} regions, {(found & published).sum()} of their {published.sum()}"
        )


def main(study, data, out, *options):
    data, out = Path(data), Path(out)
    out.mkdir(parents=True, exist_ok=True)
    {"ageing": unpack_ageing, "mice": unpack_mice}[study](data, out)
    arguments = [*shlex.split(f"{COMMANDS[study]} {SHARED}"), *options]
    print("decurve compare", shlex.join(arguments), flush=True)
    start = time.perf_counter()
    subprocess.run([sys.executable, "-m", "decurve", "compare", *arguments], cwd=out, check=True)
    used = resource.getrusage(resource.RUSAGE_CHILDREN)
    gigabytes = used.ru_maxrss / (1e9 if sys.platform == "darwin" else 1e6)
    print(
        f"\n{time.perf_counter() - start:.0f} s by the clock, "
        f"{used.ru_utime + used.ru_stime:.0f} s of CPU, {gigabytes:.2f} GB at most"
    )
    if study == "ageing":
        print_agreement(data, out)


if __name__ == "__main__":
    main(*sys.argv[1:])

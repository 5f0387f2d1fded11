"""Downloads from a TLS server on loopback, of small files laid out as the real ones are."""

import io
import pickle
import shutil
import ssl
import subprocess
import threading
import zipfile
from collections import defaultdict
from http.server import BaseHTTPRequestHandler, HTTPServer

import certifi
import numpy as np
import pytest
import torch
from scipy import sparse
from torch_geometric import datasets

from decurve import DecurveError, data
from tests.data.sources.test_formats import TU

EDGES = torch.tensor([[0, 1, 1, 2], [1, 0, 2, 1]])


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        content = self.server.files.get(self.path[1:])
        if content is None:
            return self.send_error(404)
        self.send_response(302 if isinstance(content, str) else 200)
        if isinstance(content, str):
            self.send_header("Location", content)
            return self.end_headers()
        self.send_header("Content-Length", len(content) + self.server.withheld)
        self.end_headers()
        return self.wfile.write(content)

    def log_message(self, *_):
        pass


@pytest.fixture(scope="module")
def certificate(tmp_path_factory):
    if not shutil.which("openssl"):
        pytest.skip("openssl makes the test server's certificate")
    folder = tmp_path_factory.mktemp("tls")
    command = (
        "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes -days 2 "
        "-subj /CN=test -addext subjectAltName=IP:127.0.0.1 -keyout key.pem -out cert.pem"
    )
    subprocess.run(command.split(), cwd=folder, check=True, capture_output=True)
    return folder / "cert.pem", folder / "key.pem"


@pytest.fixture
def server(certificate, monkeypatch):
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(*certificate)
    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.socket = context.wrap_socket(server.socket, server_side=True)
        server.files, server.withheld = {"MUTAG.zip": tu_zip("MUTAG")}, 0
        server.url = f"https://127.0.0.1:{server.server_port}"
        monkeypatch.setenv("SSL_CERT_FILE", str(certificate[0]))
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


def zipped(files):
    with zipfile.ZipFile(buffer := io.BytesIO(), "w") as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return buffer.getvalue()


def saved(value):
    torch.save(value, buffer := io.BytesIO())
    return buffer.getvalue()


def tu_zip(name):
    return zipped({f"{name}/{name}_{part}.txt": text for part, text in TU.items()})


def assert_same_graphs(ours, theirs, x=lambda graph: graph.x):
    for part, indices in zip(("train", "val", "test"), data.split(ours), strict=True):
        for a, b in zip(ours.graphs.take(indices), theirs(part), strict=True):
            assert torch.equal(a.x, x(b))
            assert torch.equal(a.edge_index, b.edge_index)
            assert torch.equal(a.y.flatten(), b.y.flatten())
            if b.edge_attr is not None:
                assert torch.equal(a.edge_attr.flatten(), b.edge_attr.flatten())


def lay_out(folder, files):
    """Where PyG's own reader looks, so that it vouches for the layout and downloads nothing."""
    folder.mkdir(parents=True)
    for name, content in files.items():
        (folder / name).write_bytes(content)


@pytest.fixture(autouse=True)
def pyg_stays_offline(monkeypatch):
    for source in (
        datasets.ZINC,
        datasets.GNNBenchmarkDataset,
        datasets.LRGBDataset,
        datasets.Planetoid,
    ):
        monkeypatch.setattr(source, "download", lambda _: pytest.fail("a raw file is missing"))


def test_the_addresses_are_pygs():
    urls = {name: benchmark.urls for name, benchmark in data.BENCHMARKS.items()}
    assert urls.pop("ZINC")[:2] == (datasets.ZINC.url, datasets.ZINC.split_url.format("train"))
    for name in ("MNIST", "CIFAR10", "PATTERN", "CLUSTER"):
        assert urls.pop(name) == (datasets.GNNBenchmarkDataset.urls[name],)
    for name in ("Peptides-func", "Peptides-struct"):
        assert urls.pop(name) == (datasets.LRGBDataset.urls[name.lower()],)
    for name in ("Cornell", "Texas", "Wisconsin"):
        nodes, *_, split = urls.pop(name)
        assert nodes.startswith(f"{datasets.WebKB.url}/new_data/{name.lower()}/")
        assert split == f"{datasets.WebKB.url}/splits/{name.lower()}_split_0.6_0.2_9.npz"
    assert urls.pop("Cora")[0] == f"{datasets.Planetoid.url}/ind.cora.y"
    urls = {name: url for name, url in urls.items() if not name.endswith("-10fold")}
    assert len(urls) == 13
    assert all(url == (f"{datasets.TUDataset.url}/{name}.zip",) for name, url in urls.items())


def test_download_then_load_by_name(server, cli, home):
    assert cli("download", "mutag", "--mirror", server.url).code == 0
    assert data.load("MUTAG").graphs.sizes.tolist() == [3, 2]
    assert [path.name for path in (home / "datasets").iterdir()] == ["MUTAG.npz"]
    listed = [line.split() for line in cli("download").out.splitlines()]
    assert ["MUTAG", str(home / "datasets/MUTAG.npz")] in listed
    assert ["PTC_MR"] in listed
    server.files.clear()
    assert cli("download", "MUTAG", "--mirror", server.url).code == 0


def test_a_python_without_roots_of_its_own_trusts_certifis(
    server, certificate, tmp_path, monkeypatch
):
    monkeypatch.delenv("SSL_CERT_FILE")
    with pytest.raises(DecurveError, match="CERTIFICATE_VERIFY_FAILED"):
        data.download("MUTAG", tmp_path, mirror=server.url)
    monkeypatch.setattr(certifi, "where", lambda: certificate[0])
    assert data.download("MUTAG", tmp_path, mirror=server.url).exists()


def test_zinc(server, tmp_path):
    def molecule(number):
        bonds = torch.tensor([[0, 1, 0], [1, 0, 2], [0, 2, 0]], dtype=torch.uint8)
        return {
            "num_atom": 3,
            "atom_type": torch.tensor([9, 0, 0, number], dtype=torch.int8)[1:],
            "bond_type": bonds.T,
            "logP_SA_cycle_normalized": torch.tensor([number / 4]),
        }

    parts = ("train", "val", "test")
    pickles = {f"{p}.pickle": pickle.dumps([molecule(i) for i in range(5)], 3) for p in parts}
    indices = {f"{p}.index": f"4,{i}\n".encode() for i, p in enumerate(parts)}
    server.files = indices | {
        "molecules.zip": zipped({f"molecules/{name}": content for name, content in pickles.items()})
    }
    ours = data.load(data.download("ZINC", mirror=server.url))
    lay_out(tmp_path / "pyg/raw", pickles | indices)
    assert_same_graphs(ours, lambda part: datasets.ZINC(tmp_path / "pyg", True, part))
    assert (ours.shape["node_types"], ours.shape["edge_types"]) == (21, 4)


@pytest.mark.parametrize("name", ["MNIST", "CIFAR10", "PATTERN", "CLUSTER"])
def test_gnn_benchmarks(server, tmp_path, name):
    superpixels = name in ("MNIST", "CIFAR10")

    def graph(label):
        fields = {"x": torch.rand(3, 3), "edge_index": EDGES, "y": torch.tensor([0, label, 1])}
        extra = {"pos": torch.rand(3, 2), "edge_attr": torch.rand(4), "y": torch.tensor([label])}
        return fields | extra if superpixels else fields

    files = {
        f"{name}_v2.pt": saved([[graph(0), graph(1), graph(2 * superpixels)] for _ in range(3)])
    }
    server.files = {f"{name}_v2.zip": zipped(files)}
    ours = data.load(data.download(name, mirror=server.url))
    lay_out(tmp_path / name / "raw", files)
    assert_same_graphs(
        ours,
        lambda part: datasets.GNNBenchmarkDataset(tmp_path, name, part),
        lambda graph: torch.cat([graph.x, graph.pos], 1) if superpixels else graph.x,
    )
    assert ours.metric == ("accuracy" if superpixels else "weighted_accuracy")


@pytest.mark.parametrize(
    ("name", "targets", "metric"),
    [("Peptides-func", 10, "average_precision"), ("Peptides-struct", 11, "mae")],
)
def test_peptides(server, tmp_path, name, targets, metric):
    def graph():
        return (
            torch.randint(2, (3, 9)),
            torch.randint(2, (4, 3)),
            EDGES,
            torch.rand(1, targets).round(),
        )

    files = {f"{part}.pt": saved([graph(), graph()]) for part in ("train", "val", "test")}
    stem = name.lower().replace("-", "")
    server.files = {f"{stem}.zip": zipped({f"{stem}/{n}": content for n, content in files.items()})}
    ours = data.load(data.download(name, mirror=server.url))
    lay_out(tmp_path / name.lower() / "raw", files)
    assert_same_graphs(ours, lambda part: datasets.LRGBDataset(tmp_path, name, part))
    assert (ours.metric, len(ours.targets)) == (metric, targets)


def test_cora(server, tmp_path):
    def as_in_python_2(value):
        content = pickle.dumps(value, 2).replace(b"numpy._core", b"numpy.core")
        return content.replace(b"scipy.sparse._csr", b"scipy.sparse.csr")

    rng = np.random.default_rng(0)
    x = sparse.csr_matrix(rng.random((530, 6)) < 0.3, dtype=np.float32)
    y = np.eye(3, dtype=np.int32)[rng.integers(3, size=530)]
    graph = defaultdict(list, {u: [(u + 1) % 530, (u - 1) % 530] * 2 + [u] for u in range(530)})
    parts = {"x": x[:9], "allx": x[:520], "tx": x[520:], "y": y[:9], "ally": y[:520], "ty": y[520:]}
    server.files = {
        f"ind.cora.{k}": as_in_python_2(v) for k, v in (parts | {"graph": graph}).items()
    }
    server.files["ind.cora.test.index"] = b"".join(b"%d\n" % n for n in 520 + rng.permutation(10))
    ours = data.load(data.download("cora", mirror=server.url))
    lay_out(tmp_path / "Cora/raw", server.files)
    theirs = datasets.Planetoid(tmp_path, "Cora")[0]
    for graph, part in zip(ours.graphs, ("train", "val", "test"), strict=True):
        assert torch.equal(graph.x, theirs.x)
        assert graph.edge_index.T.tolist() == sorted(theirs.edge_index.T.tolist())
        assert torch.equal(graph.y, theirs.y.where(theirs[f"{part}_mask"], -1))


def test_a_benchmark_with_its_published_folds(server):
    server.files = {"PTC.txt": b"10\n" + b"1 0\n0 0\n1 1\n1 0\n" * 5}
    for k in range(10):
        server.files[f"test_idx-{k + 1}.txt"] = b"%d\n" % k
        server.files[f"train_idx-{k + 1}.txt"] = b"".join(b"%d\n" % n for n in {*range(10)} - {k})
    dataset = data.load(data.download("PTC-10fold", mirror=server.url))
    assert [fold.test.tolist() for fold in dataset.fixed_folds] == [[k] for k in range(10)]
    assert dataset.metric == "accuracy"


def test_a_name_finds_a_local_copy(tmp_path, monkeypatch):
    (tmp_path / "tu").mkdir()
    (tmp_path / "tu/MUTAG.zip").write_bytes(tu_zip("MUTAG"))
    monkeypatch.setenv("DATA", str(tmp_path))
    assert data.load("mutag").graphs.sizes.tolist() == [3, 2]
    with pytest.raises(DecurveError, match="Run: decurve download NCI1"):
        data.load("NCI1")


class Touch:
    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return self.path.touch, ()


@pytest.mark.parametrize("name", ["ZINC", "MNIST", "Cora"])
def test_no_code_in_a_download_runs(server, tmp_path, name):
    more_than_data = [Touch(tmp_path / "ran")]
    server.files = {f"{part}.index": b"0" for part in ("train", "val", "test")} | {
        "molecules.zip": zipped({"molecules/train.pickle": pickle.dumps(more_than_data)}),
        "MNIST_v2.zip": zipped({"MNIST_v2.pt": saved(more_than_data)}),
    }
    for url in data.BENCHMARKS["Cora"].urls:
        content = b"0" if url.endswith("index") else pickle.dumps(more_than_data)
        server.files[url.rpartition("/")[2]] = content
    with pytest.raises(DecurveError, match="more than tensors and plain values"):
        data.download(name, mirror=server.url)
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize(
    ("fault", "message"),
    [
        (lambda server, env: env.delenv("SSL_CERT_FILE"), "CERTIFICATE_VERIFY_FAILED"),
        (lambda server, env: server.files.clear(), "404 Not Found"),
        (lambda server, env: setattr(server, "withheld", 9), "broke off"),
        (lambda server, env: server.files.update({"MUTAG.zip": b"<html>"}), "not a zip"),
        (
            lambda server, env: server.files.update({"MUTAG.zip": server.url.replace("s:", ":")}),
            "not an https address",
        ),
    ],
    ids=["untrusted", "absent", "cut", "a web page", "redirected to http"],
)
def test_a_failed_download_leaves_nothing_and_deletes_nothing(
    server, monkeypatch, tmp_path, fault, message
):
    (root := tmp_path / "root").mkdir()
    (root / "MUTAG.zip").write_text("mine")
    fault(server, monkeypatch)
    with pytest.raises(DecurveError, match=message):
        data.download("MUTAG", root, server.url)
    assert {path.name: path.read_text() for path in root.iterdir()} == {"MUTAG.zip": "mine"}


def test_a_file_in_the_way_is_kept(server, tmp_path):
    (tmp_path / "MUTAG.npz").write_text("mine")
    with pytest.raises(DecurveError, match="Move it away"):
        data.download("MUTAG", tmp_path, server.url)
    assert (tmp_path / "MUTAG.npz").read_text() == "mine"

import networkx as nx

BARBELL = "source,target\na,b\nb,c\nc,a\nc,x\nx,y\ny,z\nz,x\n"


def test_table_on_standard_output(cli, tmp_path):
    (file := tmp_path / "edges.csv").write_text(BARBELL)
    outcome = cli("communities", file, "--directed", "-o", "-")
    assert outcome.out.split() == ["node,community", "a,0", "b,0", "c,0", "x,1", "y,1", "z,1"]
    assert "1 arcs have no path back" in outcome.err
    assert f"Communities: 2; modularity {6 / 7 - 24 / 49:.4f}" in outcome.err


def test_network_with_an_attribute(cli, tmp_path):
    (file := tmp_path / "edges.csv").write_text(BARBELL)
    assert cli("communities", file, "--undirected", "-o", tmp_path / "out.graphml").code == 0
    written = nx.read_graphml(tmp_path / "out.graphml")
    assert dict(written.nodes(data="community")) == dict(
        zip("abcxyz", [0, 0, 0, 1, 1, 1], strict=True)
    )


def test_the_input_is_never_replaced(cli, tmp_path):
    (file := tmp_path / "edges.csv").write_text(BARBELL)
    assert cli("communities", file, "-o", file).code == 1
    assert file.read_text() == BARBELL

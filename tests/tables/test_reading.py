import numpy as np
import pytest

from decurve.tables import Layout, parse_numbers, read_table

HEADED = Layout(is_heading="smiles".__eq__, is_record=lambda cells: "smiles" not in cells)


def test_plain_table(tmp_path):
    (tmp_path / "a.csv").write_text("Solubility\n\nsmiles;y\nC#N;1,5\n\nCCO;\n")
    table = read_table(tmp_path / "a.csv")
    assert table["smiles"].to_dict() == {4: "C#N", 6: "CCO"}
    np.testing.assert_array_equal(parse_numbers(table["y"], "target"), [1.5, np.nan])
    (tmp_path / "b.csv").write_text("smiles,y\nCCO,\nCC,\nCCC,\nCN,1\n")
    assert read_table(tmp_path / "b.csv")["y"].tolist() == ["", "", "", "1"]
    (tmp_path / "c.tsv").write_text("id\tname\ty\n1\tacetic acid\t\n#2\tethanol\t\n# note\n")
    assert read_table(tmp_path / "c.tsv")["name"].tolist() == ["acetic acid", "ethanol"]
    (tmp_path / "a.smi").write_text("CCO\nC#N nitrile\nCC\n")
    table = read_table(tmp_path / "a.smi", layout=HEADED)
    assert table.to_dict("list") == {
        "column 1": ["CCO", "C#N", "CC"],
        "column 2": ["", "nitrile", ""],
    }


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("id,smiles\n#1,C\n% 2,N\n# 3,O\n", {"id": ["#1", "% 2", "# 3"], "smiles": list("CNO")}),
        ('smiles\n\nC\n#REF!\n""\nno value\n\n', {"smiles": ["", "C", "#REF!", "", "no value"]}),
        ("#;smiles\n1;C\n", {"#": ["1"], "smiles": ["C"]}),
        (
            "# a note\nsmiles,y\nC,1\nsmiles,y\n,\n",
            {"smiles": ["C", "smiles", ""], "y": ["1", "y", ""]},
        ),
        ('smiles,y\nC,"1\n2"\n\nN,3\n', {"smiles": ["C", "", "N"], "y": ["1\n2", "", "3"]}),
        ("C,1\n#N/A,2\n", {"column 1": ["C", "#N/A"], "column 2": ["1", "2"]}),
    ],
)
def test_every_row_is_kept_when_asked(tmp_path, text, expected):
    (path := tmp_path / "a.csv").write_text(text)
    table = read_table(path, layout=HEADED, every_row=True)
    assert table.to_dict("list") == expected

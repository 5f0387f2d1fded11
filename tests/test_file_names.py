from collections import Counter
from pathlib import Path

import decurve


def test_no_file_name_is_used_three_times():
    files = Path(decurve.__file__).parent.rglob("*")
    names = Counter(file.name for file in files if file.suffix in (".py", ".js"))
    assert {name for name, count in names.items() if count > 2} == {"__init__.py"}

"""The API reference has every public name, and each one explains itself."""

import inspect
import re
from pathlib import Path

import pytest

import decurve
from docs.site.reference import config_keys, public_objects

PAGES = "".join(page.read_text("utf-8") for page in Path(__file__).parents[1].glob("docs/api/*.md"))
PACKAGES = re.findall(r"<!-- public names of ([\w.]+) -->", PAGES)


def test_every_public_package_is_in_the_reference():
    offered = (getattr(decurve, name) for name in decurve.__all__)
    assert {value.__name__ for value in offered if inspect.ismodule(value)} <= set(PACKAGES)


@pytest.mark.parametrize("package", PACKAGES)
def test_public_names_have_docstrings_and_functions_have_examples(package):
    documented = {
        name: (value, value.__doc__ or "") for name, value in public_objects(package).items()
    }
    assert [name for name, (_, text) in documented.items() if not text] == []
    functions = {
        name: text for name, (value, text) in documented.items() if inspect.isfunction(value)
    }
    assert [name for name, text in functions.items() if ">>>" not in text] == []


def test_every_key_of_a_config_is_explained():
    schema = decurve.train.Config.model_json_schema()
    sections = {
        name.removesuffix("Section").lower(): part for name, part in schema["$defs"].items()
    }
    keys = {f"{name}.{key}" for name, part in sections.items() for key in part["properties"]}
    assert {key for key, _, meaning in config_keys() if meaning} == keys | {"seed"}

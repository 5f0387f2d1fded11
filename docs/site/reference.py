"""A Markdown extension that fills the reference from the docstrings and the commands' help.

It replaces these comments:

    <!-- public names of PACKAGE -->
    <!-- help of each command -->
    <!-- keys of a config -->
"""

import inspect
import re
from importlib import import_module
from pathlib import Path
from posixpath import dirname, join, normpath

import griffe
import typer
from markdown import Extension
from markdown.preprocessors import Preprocessor
from zensical.extensions.context import ContextPreprocessor

from decurve.cli import app
from docs.site.examples import ROOT, Example

_PACKAGE = re.compile(r"<!-- public names of ([\w.]+) -->")
_LINK = re.compile(r"(?<!!)\[([^\]]+)\]\((\.\./[^)]*)\)")


def public_objects(package):
    """The functions and classes that a package offers, less those that its parent does."""
    module, parent = import_module(package), import_module(package.rpartition(".")[0] or package)
    offered = {name: getattr(module, name) for name in sorted(module.__all__, key=str.casefold)}
    return {
        name: value
        for name, value in offered.items()
        if (inspect.isfunction(value) or inspect.isclass(value))
        and (module is parent or value is not getattr(parent, name, None))
    }


def config_keys():
    """Each key of a training config, with its default and the docstring under its field."""
    from decurve.train import Config

    source = Path(inspect.getfile(Config))
    schema = griffe.visit(source.stem, source, source.read_text("utf-8"))

    def keys_of(section, prefix):
        for name, field in section.attributes.items():
            kind = str(field.annotation).removesuffix(" | None")
            if kind in schema.classes:
                yield from keys_of(schema[kind], f"{name}.")
            elif field.annotation:
                yield (
                    prefix + name,
                    str(field.value or ""),
                    field.docstring and field.docstring.value,
                )

    return list(keys_of(schema["Config"], ""))


def _is_made_by_users(value):
    """A result with private fields has a signature that nobody should call."""
    return not any(name.startswith("_") for name in getattr(value, "__dataclass_fields__", ()))


def _names(found):
    """Each entry gets an anchor by its public name, which stays when its module is renamed."""
    return "\n".join(
        f"[](){{#{found[1]}.{name}}}\n\n"
        * (value.__module__ != found[1])
        + f"::: {value.__module__}.{value.__name__}\n"
        f"    options: {{heading: {found[1]}.{name}, toc_label: {name}, heading_level: 3,"
        f" show_root_full_path: false, merge_init_into_class: {_is_made_by_users(value)}}}\n"
        for name, value in public_objects(found[1]).items()
    )


def _commands(_):
    return "\n".join(
        f"## decurve {name}\n\n```text\n{Example('sh', f'decurve {name} --help').run({})}```\n"
        for name in typer.main.get_command(app).commands
    )


def _config(_):
    as_in_toml = {"None": "", "True": "true", "False": "false"}
    rows = [
        f"| `{key}` | {as_in_toml.get(default, default)} | {' '.join(meaning.split())} |"
        for key, default, meaning in config_keys()
    ]
    return "\n".join(["| key | default | meaning |", "| --- | --- | --- |", *rows])


class _Fill(Preprocessor):
    def run(self, lines):
        text = _LINK.sub(self._within_the_site, "\n".join(lines))
        text = _PACKAGE.sub(_names, text)
        text = re.sub("<!-- help of each command -->", _commands, text)
        return re.sub("<!-- keys of a config -->", _config, text).split("\n")

    def _within_the_site(self, link):
        """The site holds only the manual, so a link to another file becomes that file's path."""
        page = ContextPreprocessor.from_markdown(self.md).page.path
        target = normpath(join("docs", dirname(page), link[2]))
        if target.startswith("docs/"):
            return link[0]
        if not (ROOT / target.partition("#")[0]).exists():
            raise FileNotFoundError(f"{page} has a link to {target}, which does not exist.")
        return f"`{target}`" if link[1].strip("`/") in target else f"{link[1]} (`{target}`)"


class Reference(Extension):
    def extendMarkdown(self, md):
        md.preprocessors.register(_Fill(md), "reference", priority=100)

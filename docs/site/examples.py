"""Read the examples of a page, and run them as a reader would: in order, in the current folder.

A `python` or `sh` block is an example. A `text` block shows what the example before it prints,
where `...` stands for anything and spacing does not count. A comment above a block changes its use:

    <!-- not run: WHY -->        It is left out.
    <!-- runs after: PAGE -->    It needs that page's files or variables, and runs at its end.
"""

import io
import re
import shlex
from contextlib import redirect_stdout
from dataclasses import dataclass
from doctest import ELLIPSIS, NORMALIZE_WHITESPACE, OutputChecker
from pathlib import Path

from decurve.cli import main

ROOT = Path(__file__).parents[2]
_BLOCK = re.compile(
    r"(?:<!-- (not run|runs after): ([^\n]+) -->\n)?^```(\w+)\n(.*?)^```", re.DOTALL | re.MULTILINE
)


@dataclass
class Example:
    language: str
    code: str
    after: str | None = None
    shown: str | None = None

    def run(self, variables):
        """Run it, and return what it printed. Of a shell's commands, only decurve's are run."""
        with redirect_stdout(io.StringIO()) as printed:
            if self.language == "python":
                exec(compile(self.code, "<example>", "exec"), variables)
            else:
                for line in self.code.replace("\\\n", " ").splitlines():
                    if line.startswith("decurve "):
                        _run_command(line)
        return printed.getvalue()

    def agrees_with(self, printed):
        flags = ELLIPSIS | NORMALIZE_WHITESPACE
        return self.shown is None or OutputChecker().check_output(self.shown, printed, flags)


def _run_command(line):
    try:
        main(shlex.split(line, comments=True)[1:])
    except SystemExit as stop:
        if stop.code:
            raise AssertionError(f"This command failed: {line}") from None


def text_of(page):
    return (ROOT / page).read_text(encoding="utf-8")


def examples(text):
    """The examples that can be run, each with the output that the page shows for it."""
    found, last = [], None
    for mark, argument, language, code in _BLOCK.findall(text):
        if language == "text":
            assert last, f"This output follows no example that is run:\n{code}"
            last.shown = code
        last = None
        if language in ("python", "sh") and mark != "not run":
            last = Example(language, code, after=argument or None)
            found.append(last)
    return found


def follow(steps):
    """Run these examples, check what they print, and return their variables."""
    variables = {"__name__": "__main__"}
    for example in steps:
        printed = example.run(variables)
        assert example.agrees_with(printed), (
            f"{example.code}\nThe page shows:\n{example.shown}\nBut it printed:\n{printed}"
        )
    return variables

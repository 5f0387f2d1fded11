"""The manual is short, and its examples run and print what it shows."""

import re
import subprocess

import pytest
from markdown.extensions.toc import slugify

from docs.site.examples import ROOT, examples, follow, text_of

MANUAL = [path.relative_to(ROOT).as_posix() for path in sorted(ROOT.glob("docs/**/*.md"))]
EXAMPLES = {page: examples(text_of(page)) for page in [*MANUAL, "README.md"]}
# The pages with examples, by the commits of releases 0.1.0 and 0.2.0.
RELEASED_PAGES = {
    "b1ed1eb": """../README bottlenecks capture cluster curvature data expressivity extending flow
        graphriccicurvature models networks training""",
    "327f914": """../README index attention/capture attention/flow attention/language
        attention/report learning/cluster learning/data learning/expressivity learning/extending
        learning/models learning/training networks/bottlenecks networks/curvature networks/files
        networks/graphriccicurvature networks/studies tutorials/cohort tutorials/model
        tutorials/network tutorials/training""",
}
# The changelog's upgrade steps, as they apply to those pages.
UPGRADES = {
    "finding.explained.value": "finding.sharpness_change.value / finding.median_change.value",
    "finding.change": "finding.median_change",
    # A comparison prints the same tables, with more around them and a reworded caption.
    "Curvature (curc) of 'patient'": "... Curvature (curc) of 'patient'",
    "all edges, nodes and statistics": "all tests but those of the cheaper measures",
    "-7  0.0001       0.0001\n": "-7  0.0001       0.0001 ...\n",
}


def steps_of(page):
    """A page's own examples, and then those of other pages that need its files."""
    own = [example for example in EXAMPLES[page] if not example.after]
    return own + [each for found in EXAMPLES.values() for each in found if each.after == page]


@pytest.fixture(autouse=True)
def _empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_the_manual_is_short():
    assert sum(len(text_of(page).split()) for page in MANUAL) < 42_000


def test_the_site_lists_every_page():
    listed = re.findall(r'"([\w/]+\.md)"', text_of("zensical.toml"))
    assert {f"docs/{page}" for page in listed} == set(MANUAL)


@pytest.mark.parametrize("page", ["README.md", "CONTRIBUTING.md", "CHANGELOG.md"])
def test_the_links_that_the_site_does_not_check_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\(([\w./-]*)(?:#([\w-]+))?\)", text_of(page)):
        assert (ROOT / path).exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.+)", text_of(path or page), re.MULTILINE)
            assert anchor in [slugify(heading, "-") for heading in headings]


@pytest.mark.parametrize("page", [page for page in EXAMPLES if steps_of(page)])
def test_examples_run_and_print_what_the_page_shows(page):
    follow(steps_of(page))


def test_no_example_waits_for_a_page_that_does_not_exist():
    assert {each.after for found in EXAMPLES.values() for each in found} <= {None, *EXAMPLES}


def test_no_printed_value_stands_in_a_comment_where_nothing_checks_it():
    code = "".join(each.code for found in EXAMPLES.values() for each in found)
    assert re.findall(r"print\(.*#.*\d.*", code) == []


@pytest.mark.parametrize(
    ("language", "code", "right", "wrong"),
    [
        ("python", "print('κ =', 1 / 8, 'here')", "κ =\n 0.125 ...", "κ = 0.126 ..."),
        ("python", "print(1 / 8, 2)", "0.125 2", "0.125"),
        ("sh", "decurve --help", "... curvature ...", "... torsion ..."),
    ],
)
def test_a_wrong_output_fails(language, code, right, wrong):
    page = f"```{language}\n{code}\n```\n\nIt prints:\n\n```text\n{{}}\n```\n"
    follow(examples(page.format(right)))
    with pytest.raises(AssertionError, match="But it printed"):
        follow(examples(page.format(wrong)))


def test_a_failing_command_fails():
    with pytest.raises(AssertionError, match="This command failed"):
        follow(examples("```sh\ndecurve curvature missing.csv\n```"))


def test_an_output_that_nothing_would_check_is_refused():
    with pytest.raises(AssertionError, match="follows no example"):
        examples("<!-- not run: slow -->\n```python\nprint(1)\n```\n```text\n1\n```")


@pytest.mark.slow
@pytest.mark.parametrize(
    ("commit", "name"),
    [(commit, name) for commit, names in RELEASED_PAGES.items() for name in names.split()],
)
def test_the_examples_of_earlier_releases_run_once_upgraded(commit, name, tmp_path, request):
    command = ["git", "show", f"{commit}:./{name}.md"]
    text = subprocess.check_output(command, cwd=ROOT / "docs").decode()
    for old, new in UPGRADES.items():
        text = text.replace(old, new)
    steps = examples(text)
    if any("data/" in example.code for example in steps):
        (tmp_path / "data").symlink_to(request.getfixturevalue("shared") / "data")
    follow(steps)

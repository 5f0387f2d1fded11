"""A reader of a page: what the tests do in the browser, and what they take away from it."""

import json
import re
from contextlib import contextmanager
from html import unescape
from io import BytesIO
from pathlib import Path
from urllib.parse import parse_qsl, urlsplit
from xml.etree import ElementTree

import numpy as np
import pandas as pd

DRAWN = (
    "() => document.documentElement.dataset.theme && !document.querySelector('[aria-busy=true]')"
)


class Reader:
    def __init__(self, page):
        self.page = page

    def settled(self):
        self.page.wait_for_function(DRAWN)
        return self.page

    @property
    def state(self):
        """What the address chooses, apart from the place on the page."""
        entries = parse_qsl(urlsplit(self.page.evaluate("location.href")).fragment)
        return {key: value for key, value in entries if key not in ("at", "past")}

    def top_of(self, element):
        """How far below the window's top an element begins."""
        return self.settled().locator(f"#{element}").bounding_box()["y"]

    def scroll_to(self, element, further=0):
        """Scroll as a reader does, and wait until the address has followed."""
        scroll = """([id, further]) => {
            const before = location.href;
            scrollBy(0, document.getElementById(id).getBoundingClientRect().top + further);
            return before;
        }"""
        before = self.settled().evaluate(scroll, [element, further])
        self.page.wait_for_function("(before) => location.href !== before", arg=before)

    def bar(self, figure):
        """The ticks of a figure's colour bar: the place of each, from 0 to 1, by its text."""
        self.settled().locator(f"#{figure} .bars").scroll_into_view_if_needed()
        self.page.wait_for_selector(f"#{figure} .bars:not(.undrawn) .colorbar")
        bar = self.page.locator(f"#{figure} .bars").evaluate("b => b.data[0].marker.colorbar")
        return dict(zip(bar["ticktext"], bar["tickvals"], strict=True))

    def visit(self, **state):
        """Go to an address of the open page, without the cost of loading it again."""
        self.module(
            "core/state", "(m, s) => (history.pushState(null, '', m.link(s)), m.redraw())", state
        )
        return self.page

    def module(self, name, function, argument=None):
        """What a function of one of the page's modules, and of `argument`, gives."""
        return self.page.evaluate(f"async (a) => ({function})(await import('{name}'), a)", argument)

    def chart(self, figure):
        """A Plotly chart, once it has been scrolled to and so drawn."""
        self.settled().locator(f"#{figure}").scroll_into_view_if_needed()
        self.page.wait_for_selector(f"#{figure} .body:not(.undrawn) .main-svg")
        return self.page.locator(f"#{figure} .body")

    def cells(self, figure):
        """The values of a heat map."""
        return np.array(self.chart(figure).evaluate("body => body.data[0].customdata"), dtype=float)

    def saved(self, figure, suffix):
        """The name and the bytes of the file that a figure's button gives."""
        with self.settled().expect_download() as download:
            self.page.locator(f"#{figure} .save").get_by_text(suffix.upper()).dispatch_event(
                "click"
            )
        return download.value.suggested_filename, Path(download.value.path()).read_bytes()

    def table(self, figure, **options):
        return pd.read_csv(BytesIO(self.saved(figure, "csv")[1]), **options)

    def words_in_svg(self, figure):
        root = ElementTree.fromstring(self.saved(figure, "svg")[1])
        assert not [node for node in root.iter() if node.tag.endswith(("}script", "}b"))]
        return ["".join(node.itertext()) for node in root.iterfind(".//{*}text")]


@contextmanager
def opened(browser, path, address="", **options):
    """A reader of a page, which must log no error and ask for nothing but its own file."""
    page, errors, requests = browser.new_page(offline=True, **options), [], []
    page.set_default_timeout(120_000)
    page.on("console", lambda message: message.type == "error" and errors.append(message.text))
    page.on("pageerror", lambda error: errors.append(str(error)))
    page.on("request", lambda request: requests.append(request.url.split("#")[0]))
    page.goto(path.as_uri() + address)
    reader = Reader(page)
    reader.settled()
    yield reader
    assert page.locator("figure:visible:not(:has(h3))").count() == 0
    assert errors == []
    assert {url for url in requests if not url.startswith(("blob:", "data:"))} == {path.as_uri()}
    page.close()


def data_of(path):
    """What Python put into a page."""
    return json.loads(path.read_bytes().split(b'id="data">')[1].split(b"</script>")[0])


def words_of(path, tag="main"):
    markup = re.search(f"<{tag}.*?>(.*?)</{tag}>", path.read_text("utf-8"), re.DOTALL)[1]
    return " ".join(unescape(re.sub("<.*?>", " ", markup)).split())

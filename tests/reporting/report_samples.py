"""Reports of real campaigns, for the tests of each format."""

import re
from functools import cache
from html.parser import HTMLParser
from xml.etree.ElementTree import TreeBuilder

import loopcheck
from loopcheck.adapters.reference import ReferenceAdapter
from loopcheck.diagnosis.finding import Finding

MARKUP = "<script>alert(1)</script></pre></svg>]]> &amp; [bold]x[/red] ```` `a` | **b** [c](d) {{7*7}}"
CONTROLS = "\x1b[31m\x00\x07\x9b\u202e\ud800\uffff"
SPELLED_CONTROLS = r"\x1b[31m\x00\x07\x9b\u202e\ud800\uffff"
ODD_TEXT = CONTROLS + MARKUP
_VOID_TAGS = {"meta"}


class OddAdapter(ReferenceAdapter):
    """Puts odd text wherever an engine or its adapter can, and crashes at every answer."""

    name = version = ODD_TEXT
    capabilities = loopcheck.Capabilities(
        frozenset({"bare"}), notes=(ODD_TEXT,), intended={ODD_TEXT: f"javascript:{ODD_TEXT}"}
    )

    def open(self, workflow, probe, options, saved):
        session = super().open(workflow, probe, ReferenceAdapter.capabilities.with_defaults({}), saved)
        session.resume = self.crash
        return session

    def crash(self, run, answers):
        raise loopcheck.EngineCrash(f"{ODD_TEXT}\r```\n# {ODD_TEXT}")


def faulty(*faults):
    return loopcheck.Engine(faults=faults)


@cache
def report_of(*faults):
    return loopcheck.run(faulty(*faults), cases=30)


def finding_of(case, engine):
    examination = loopcheck.examine(case, engine)
    return Finding(examination, examination.violations[0])


class _StrictParser(HTMLParser):
    def __init__(self):
        super().__init__()
        self.builder = TreeBuilder()

    def handle_starttag(self, tag, attributes):
        self.builder.start(tag, {name: value or "" for name, value in attributes})
        if tag in _VOID_TAGS:
            self.builder.end(tag)

    def handle_endtag(self, tag):
        assert self.builder.end(tag).tag == tag

    def handle_data(self, data):
        self.builder.data(data)


def parse_html(text):
    """Fails on tags that do not balance."""
    parser = _StrictParser()
    parser.feed(text)
    return parser.builder.close()


def text_of(element):
    return re.sub(r"\s+", " ", "".join(element.itertext())).strip()


def having(element, *classes):
    return [inner for inner in element.iter() if set(classes) <= set(inner.get("class", "").split())]

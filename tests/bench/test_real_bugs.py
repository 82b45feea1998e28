"""The benchmark of real bugs takes its pairs from the findings' pages, and its page from its figures."""

import json

from tools.real_bugs.page import key_of, page
from tools.real_bugs.releases import Pair, published_pairs

from shorthand import ROOT


def test_a_pair_is_the_last_broken_release_and_the_first_fixed_one(tmp_path):
    releases = {"a": "1.0.0 to 1.0.10, fixed in 1.1.0", "b": "1.0.2 and 1.0.9, gone in 1.0.10", "c": "1.3.6"}
    for name, text in releases.items():
        (tmp_path / f"langgraph-{name}").mkdir()
        (tmp_path / f"langgraph-{name}/README.md").write_text(f"# T\n\nStatus: bug. Releases: {text}. Harm: some.\n")
    assert list(published_pairs(tmp_path).items()) == [
        (Pair("langgraph", "1.0.9", "1.0.10"), ["langgraph-b"]),
        (Pair("langgraph", "1.0.10", "1.1.0"), ["langgraph-a"]),
    ]


def test_a_miss_counts_against_the_median_and_the_pair():
    pair, found = Pair("mastra", "1", "2"), (7, 1.5, "asked-once / never-asked / ask")
    text = page({"0.2.0": {key_of(pair): [found, None, None]}}, {pair: ["mastra-a"]})
    assert "| 0.2.0 | 3 | 0 of 1 | missed | missed |" in text
    assert "| 7, missed, missed | 1.5, missed, missed | never-asked |" in text


def test_the_published_page_has_every_pair_and_is_made_from_the_figures():
    results, pairs = json.loads((ROOT / "reports/real-bugs.json").read_text()), published_pairs()
    assert all(list(measured) == list(map(key_of, pairs)) for measured in results.values())
    assert (ROOT / "reports/real-bugs.md").read_text() == page(results, pairs)

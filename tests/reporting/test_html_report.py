import subprocess
import sys
from dataclasses import replace
from itertools import combinations
from pathlib import Path

import pytest
from report_samples import faulty, finding_of, having, parse_html, report_of, text_of

import loopcheck
from loopcheck.adapters.reference import ReferenceAdapter
from loopcheck.diagnosis.finding import Finding
from loopcheck.invariants.differences import first_difference
from loopcheck.reporting import narrative
from loopcheck.reporting.html import comparisons, render_html
from loopcheck.reporting.html.drawing import draw
from loopcheck.reporting.html.marks import marks
from loopcheck_engine.faults import FAULTS
from loopcheck_strategies.capabilities import EVERYTHING
from loopcheck_strategies.grammar import Grammar
from loopcheck_strategies.workflow import Ask, Const, Parallel, Task
from shorthand import case_of, each, item

LOOP = case_of(each(["a"], Task("task1"), Ask("ask1"), Task("task2", (item(),))))
OTHER_FAULTS = ("inner-outputs-lost", "loop-start-rerun")


def page(report):
    return parse_html(render_html(report, Path("out")))


def differences(finding):
    return [(row.expected, row.actual, row.note) for row in comparisons(finding)[0].rows if row.differs]


def test_a_finding_has_its_sentence_drawing_conversation_trees_and_command():
    report = replace(report_of("inner-outputs-lost"), findings=[finding_of(LOOP, faulty("inner-outputs-lost"))])
    [article] = page(report).iter("article")
    assert text_of(*having(article, "sentence")).startswith("task2 in each1[0] should have seen")
    assert [shape.findtext("text") for shape in having(article, "is-ask", "pause")] == ["ask1: ask"]
    assert [shape.findtext("text") for shape in having(article, "is-task", "diverges")] == ["task2(each1.item)"]
    turns = article.find(".//ol[@class='conversation']")
    assert [turn.get("class") for turn in turns] == [None, "diverges"]
    assert [list(map(text_of, row)) for row in having(article, "differs")] == [['task2("a")', "task2(nothing)"]]
    command = f"loopcheck replay out/cases/{report.findings[0].file_name()} --fault inner-outputs-lost"
    assert text_of(*having(article, "command")) == command


def test_the_page_needs_no_other_file_and_no_script():
    text = render_html(report_of("inner-outputs-lost", "cumulative-wrapper"), Path("out"))
    elements = list(parse_html(text).iter())
    assert not {element.tag for element in elements} & {"script", "link", "img", "iframe"}
    ids = {f"#{element.get('id')}" for element in elements}
    assert {element.get("href") for element in elements if element.tag == "a"} <= ids
    assert "@import" not in text
    assert text.count("url(") == text.count("url(#")


def test_each_invariant_has_its_verdict_and_coverage_its_gaps():
    report = report_of("cumulative-wrapper")
    root = page(report)
    shown = [text_of(title) for title in root.findall(".//section[@id='invariants']//h3")]
    assert shown == [f"{result.name} {result.status}" for result in report.invariants]
    assert "no-double-count fail" in shown
    assert list(map(text_of, *having(root, "gaps"))) == report.coverage.gaps(report.capabilities)


def test_the_embedded_case_is_a_case_file(tmp_path):
    report = report_of("cumulative-wrapper")
    (tmp_path / "case.json").write_text(having(page(report), "case")[0].text)
    assert loopcheck.load_case(tmp_path / "case.json") == report.findings[0].case


def test_known_bugs_and_stale_entries_are_shown(tmp_path):
    loopcheck.run(faulty("cumulative-wrapper"), cases=10, baseline=tmp_path, update_baseline=True)
    known = page(loopcheck.run(faulty("cumulative-wrapper"), cases=10, baseline=tmp_path))
    assert "The total of points" in text_of(having(known, "finding", "known")[0])
    stale = page(loopcheck.run(cases=10, baseline=tmp_path)).find(".//section[@id='baseline']")
    assert "now passes" in text_of(stale)


def test_variants_are_shown_with_their_own_commands():
    head, variant = (report_of(fault).findings[0] for fault in ("cumulative-wrapper", "inner-outputs-lost"))
    [element] = having(page(replace(report_of(), findings=[replace(head, variants=[variant])])), "variant")
    assert narrative.title(variant) in text_of(element.find("summary"))
    assert variant.violation.sentence in text_of(element)
    assert variant.file_name() in text_of(*having(element, "command"))


@pytest.mark.parametrize(
    ("fault", "source", "first_difference"),
    [
        ("paused-iteration-unrecorded", "the engine's record", ("task1", None, "")),
        ("cumulative-wrapper", "the engine's record", ("points: 2", "points: 3", "")),
        ("loop-start-rerun", "what the probe saw", (None, "task1()", "again in turn 2")),
    ],
)
def test_the_first_comparison_shows_the_fault(fault, source, first_difference):
    finding = finding_of(LOOP, faulty(fault))
    assert (comparisons(finding)[0].source, differences(finding)[0]) == (source, first_difference)


def test_a_step_that_did_not_wait_is_marked_as_early():
    case = case_of(Parallel("parallel1", ((Ask("ask1"),), (Ask("ask2"),))), Task("task1"))
    assert ("task1()", "task1()", "too early: before ask2") in differences(
        finding_of(case, faulty("join-before-answer"))
    )


def test_without_a_record_the_page_says_so():
    [unended] = comparisons(finding_of(LOOP, faulty("unrecognised-loop-pause")))
    assert (unended.source, unended.remark) == (
        "what the probe saw",
        "The run did not end, so the engine gave no record.",
    )
    adapter = ReferenceAdapter(["inner-outputs-lost"])
    adapter.capabilities = replace(adapter.capabilities, features=frozenset({"bare"}))
    assert [one.remark for one in comparisons(finding_of(LOOP, adapter))] == ["The engine keeps no record of its own."]


def test_a_long_tree_keeps_its_difference_and_the_iteration_around_it():
    finding = finding_of(
        case_of(each([*range(1, 200), 0], Ask("ask1"), Task("task1", (item(),)))), faulty("falsy-outputs-dropped")
    )
    table = comparisons(finding)[0].rows
    assert len(table) < 15
    assert {"each1[199]", "task1(0)"} <= {row.expected for row in table}


def test_the_trees_of_a_correct_run_never_differ():
    adapter = ReferenceAdapter()
    grammar = Grammar(adapter.capabilities)
    for number in range(150):
        examination = loopcheck.examine(grammar.generate(0, number).case, adapter)
        finding = Finding(examination, loopcheck.Violation("right-ending", "none", ""))
        assert [one.differs for one in comparisons(finding)] == [False, False]


def test_every_fault_can_be_drawn_and_shows_in_a_tree_unless_it_is_about_ids():
    for fault in FAULTS:
        adapter = ReferenceAdapter([fault])
        grammar = Grammar(adapter.capabilities)
        examinations = (loopcheck.examine(grammar.generate(0, number).case, adapter) for number in range(10))
        if examination := next((one for one in examinations if one.violations), None):
            finding = Finding(examination, examination.violations[0])
            assert len(having(page(replace(report_of(), findings=[finding])), "is-tag", "diverges")) == 1, fault
            about_ids = finding.invariant in ("honest-pending", "answer-once", "run-isolation")
            # The trees hold neither the order of replies nor what a view showed at a pause.
            on_the_way = finding.violation.turn is not None and finding.violation.step_kind in ("reply", "view")
            assert about_ids or on_the_way or comparisons(finding)[0].differs, fault


def test_a_crash_is_marked_at_the_answer_that_caused_it():
    finding = finding_of(LOOP, faulty("inner-outputs-lost"))
    finding.violation = replace(finding.violation, step=None)
    assert marks(finding) == {"ask1": ["pause", "diverges"]}


def test_in_a_drawing_every_step_has_a_shape_and_none_collide():
    for number in range(60):
        workflow = Grammar(EVERYTHING).generate(1, number).case.workflow
        figure = draw(workflow, {})
        shapes = [shape for shape in figure.shapes if shape.kind not in ("choice", "tag")]
        turns = [turn for step in workflow.steps() if step.kind == "agent" for turn in step.turns]
        frames = len(workflow.subworkflows) + sum(1 + len(turn.calls) for turn in turns)
        assert len(shapes) == workflow.size + frames + 2
        boxes = [(shape.x, shape.y, shape.x + shape.width, shape.y + shape.height) for shape in shapes]
        for outer, inner in combinations([(0, 0, figure.width, figure.height), *boxes], 2):
            inside = outer[0] < inner[0] and outer[1] < inner[1] and inner[2] < outer[2] and inner[3] < outer[3]
            apart = outer[2] < inner[0] or inner[2] < outer[0] or outer[3] < inner[1] or inner[3] < outer[1]
            assert inside or apart


def test_a_long_label_is_cut_and_kept_whole_as_its_tooltip():
    [_, shape, _] = draw(case_of(Task("task1", output=Const("界" * 500))).workflow, {}).shapes
    assert shape.width < 500
    assert shape.tooltip.count("界") == 500


@pytest.mark.parametrize(
    ("wanted", "got", "note"),
    [
        ({"name": "Ada", "tags": [0, 1]}, {"name": "Ada", "tags": [False, 1]}, '["tags"][0] is false, not 0'),
        ({"name": "Ada", "count": 0}, {"name": "Ada"}, '["count"] is missing'),
        (["first", "second", ""], ["first", "second", "", "x"], "[3] is extra"),
        ([0], [None], ""),
        ("a short text", "another text", ""),
        ("long " * 60, "long " * 51, "it ends after 255 of 300 characters"),
        ({"note": "long " * 9}, {"note": "long " * 8 + "lung "}, 'in ["note"], character 42 is "u", not "o"'),
    ],
)
def test_only_long_values_are_explained(wanted, got, note):
    assert first_difference(wanted, got) == note


def test_deepdiff_is_not_loaded_for_plain_values(tmp_path):
    script = "import sys, loopcheck as l; l.run(l.Engine(faults=('inner-outputs-lost',)), cases=1, out='.')\n"
    script += "sys.exit('deepdiff' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", script], cwd=tmp_path).returncode == 0

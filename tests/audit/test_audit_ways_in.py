"""The page's example, the reports, and what keeps an audit safe."""

import json
import re
import runpy
import shutil
import socket
import sqlite3
from xml.etree import ElementTree

import pytest
from langgraph.checkpoint.sqlite import SqliteSaver
from langgraph.prebuilt import create_react_agent
from langgraph.store.sqlite import SqliteStore
from langgraph.types import interrupt
from small_apps import ask, book, chain, send

import loopcheck
from shorthand import ROOT
from test_docs import blocks, check_session


def test_the_example_as_the_page_tells_it(tmp_path, monkeypatch):
    app = tmp_path / "refunds.py"
    shutil.copy(ROOT / "examples/audit/refunds.py", app)
    before, after, fastgpt = blocks("docs/audit.md", "console")
    check_session(before, tmp_path)
    for old, new in re.findall(r"^-(.*\n)((?:\+.*\n)+)", blocks("docs/audit.md", "diff")[0], re.M):
        app.write_text(app.read_text().replace(old, re.sub(r"(?m)^\+", "", new)))
    check_session(after, tmp_path)
    (tmp_path / "test_it.py").write_text(blocks("docs/audit.md", "python")[0])
    monkeypatch.syspath_prepend(tmp_path)
    runpy.run_path(tmp_path / "test_it.py")["test_pausing_changes_nothing"]()
    check_session(fastgpt, ROOT)


def test_an_upgrade_that_renames_the_paused_node(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    source = (ROOT / "examples/audit/refunds.py").read_text()
    (tmp_path / "old.py").write_text(source)
    (tmp_path / "new.py").write_text(source.replace("review", "check"))
    (tmp_path / "langgraph.json").write_text('{"graphs": {"refunds": "./old.py:graph"}}')
    report = loopcheck.audit(
        "langgraph.json", {"orders": ["A"]}, lambda _: "yes", resume_with="new.py:graph", check=False
    )
    assert [(finding.kind, finding.trials) for finding in report.findings] == [("upgrade", ["upgrade"])]


def test_the_reports_agree_and_hide_secrets(tmp_path, monkeypatch):
    monkeypatch.setenv("SERVICE_TOKEN", "hunter2-secret")
    graph = chain(lambda state: send("<b> hunter2-secret") and ask(state))
    loopcheck.audit(graph, {}, ["yes"], watch=[send], out=tmp_path, check=False)
    texts = {name: (tmp_path / name).read_text() for name in ("report.json", "report.html", "junit.xml", "summary.md")}
    assert [name for name, text in texts.items() if "hunter2" in text or "[hidden]" not in text] == []
    assert "<b>" not in texts["report.html"]
    assert json.loads(texts["report.json"])["verdict"] == "fail"
    assert ElementTree.fromstring(texts["junit.xml"]).find(".//failure").get("message") == "A resume repeats an effect"


def test_a_connection_is_blocked_until_it_is_allowed():
    with socket.create_server(("127.0.0.1", 0)) as server:
        server.setblocking(False)
        address = server.getsockname()
        graph = chain(ask, lambda _: socket.create_connection(address).close())
        shortfall = loopcheck.audit(graph, {}, ["yes"], check=False).shortfall
        assert shortfall.endswith(f"--allow 127.0.0.1:{address[1]}")
        with pytest.raises(BlockingIOError):
            server.accept()
        loopcheck.audit(graph, {}, ["yes"], allow=[shortfall.split()[-1]])
        server.accept()[0].close()


def test_an_inherited_connection_is_cut():
    with socket.create_server(("127.0.0.1", 0)) as server, socket.create_connection(server.getsockname()) as open_one:
        assert loopcheck.audit(chain(lambda _: open_one.sendall(b"x"), ask), {}, ["yes"], check=False).exit_code == 3
        with server.accept()[0] as accepted, pytest.raises(BlockingIOError):
            accepted.recv(1, socket.MSG_DONTWAIT)


def test_real_storage_is_written_only_if_it_is_given(tmp_path):
    def connect():
        return sqlite3.connect(tmp_path / "real.db", check_same_thread=False, isolation_level=None)

    saver, store = SqliteSaver(connect()), SqliteStore(connect())
    saver.setup()
    store.setup()
    graph = chain(ask, lambda _: store.put(("notes",), "key", {}), checkpointer=saver, store=store)
    loopcheck.audit(graph, {}, ["yes"])
    assert (list(saver.list(None)), store.search(("notes",))) == ([], [])
    loopcheck.audit(graph, {}, ["yes"], checkpointer=lambda: SqliteSaver(connect()))
    assert list(saver.list(None))


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
def test_a_prebuilt_agent_with_a_scripted_model():
    def confirm() -> str:
        """Asks."""
        return interrupt("Sure?")

    model = loopcheck.scripted_model([{"name": "book", "args": {"room": "1"}}, {"name": "confirm", "args": {}}], "Done")
    assert loopcheck.audit(create_react_agent(model, [book, confirm]), {"messages": ["Hi"]}, ["yes"]).pauses == 1

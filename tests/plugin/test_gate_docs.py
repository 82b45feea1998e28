"""Follows docs/ci-gate.md, docs/against.md and docs/reports.md as a reader would."""

import json
import os
import re
import shlex
import shutil
import subprocess
import sysconfig

import pytest

import loopcheck
from shorthand import ROOT

GATE, REPORTS = ((ROOT / "docs" / name).read_text("utf-8") for name in ("ci-gate.md", "reports.md"))


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", page, re.DOTALL)


@pytest.fixture
def shell(tmp_path):
    for example in ("toy", "ci"):
        shutil.copytree(ROOT / "examples" / example, tmp_path, dirs_exist_ok=True)
    environment = os.environ | {
        "PATH": os.pathsep.join([sysconfig.get_path("scripts"), os.environ["PATH"]]),
        "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1",
        "PYTEST_PLUGINS": "loopcheck.pytest_plugin",
        "GITHUB_RUN_NUMBER": "12",
        "GITHUB_STEP_SUMMARY": "step-summary.md",
    }
    return lambda command: subprocess.run(
        command, shell=True, cwd=tmp_path, env=environment, capture_output=True, text=True, timeout=300
    )


def test_the_page_shows_the_example_files():
    for name, language in {"pyproject.toml": "toml", "test_conformance.py": "python", "loopcheck.yml": "yaml"}.items():
        assert (ROOT / "examples/ci" / name).read_text() == blocks(GATE, language)[0]


def test_the_gate_is_green_on_the_known_bug_and_stale_once_it_is_fixed(shell, tmp_path):
    job = re.findall(r"run: ((?:loopcheck|cat) .*)", blocks(GATE, "yaml")[0].replace("--seconds 600", "--cases 60"))
    (tmp_path / "pyproject.toml").write_text(blocks(GATE, "toml")[0].replace("300", "60"))
    for command in [*"".join(blocks(GATE, "sh")).splitlines(), *job]:
        done = shell(command)
        # Another seed may show the known bug in a way that the baseline lacks.
        on_another_seed = "seed" in command and "It resembles a known bug" in done.stdout
        assert done.returncode == on_another_seed, command + done.stdout + done.stderr
    assert "known variable-preserved-" in (tmp_path / "step-summary.md").read_text()
    engine = tmp_path / "toy_engine.py"
    engine.write_text(engine.read_text().replace(" if value}", "}"))
    assert "stale: this case now passes" in shell("pytest test_conformance.py").stdout


def test_the_property_finds_the_toy_engines_bug(shell, tmp_path):
    (tmp_path / "test_property.py").write_text(
        blocks(GATE, "python")[1].replace("settings(", "settings(derandomize=True, ")
    )
    assert "ConformanceError: variable-preserved" in shell("pytest test_property.py").stdout


def test_every_property_in_the_docs_turns_the_deadline_off():
    pages = [path.read_text("utf-8") for path in (ROOT / "README.md", *ROOT.glob("docs/**/*.md"))]
    properties = [block for page in pages for block in blocks(page, "python") if "@given" in block]
    assert properties
    assert [block for block in properties if "deadline=None" not in block] == []


def test_every_option_of_the_plugin_is_documented():
    options = re.findall(r'"(--loopcheck-[a-z-]+)"', (ROOT / "harness/loopcheck/pytest_plugin.py").read_text())
    assert {option for option in options if f"`{option}`" in GATE} == set(options) != set()


def test_every_file_and_key_of_the_reports_is_documented(shell, tmp_path):
    (tmp_path / "pyproject.toml").unlink()
    [command] = blocks(REPORTS, "sh")
    assert shell(command).returncode == 1
    out, known = tmp_path / shlex.split(command)[-1], tmp_path / "known"
    failing = json.loads((out / "report.json").read_bytes())
    assert shell(failing["findings"][0]["replay"]).returncode == 1
    names = {path.name + "/" * path.is_dir() for path in out.iterdir()} | failing.keys()
    for update in (True, False):
        engine = loopcheck.Engine(faults=("cumulative-wrapper",))
        loopcheck.run(engine, cases=5, baseline=known, update_baseline=update, out=out)
    parts = failing | {
        "findings": failing["findings"][0],
        "known": json.loads((out / "report.json").read_bytes())["known"][0],
    }
    names |= {f"{name}.{key}" for name in ("engine", "findings", "known", "coverage") for key in parts[name]}
    first_cells = re.findall(r"(?m)^\| (`.*?) \|", REPORTS)
    documented = {name for cell in first_cells for name in re.findall("`(.*?)`", cell)}
    assert documented - {"engine", "failure", "error", "skipped"} == names - {"engine"}


def test_the_recipe_for_a_pull_request(shell, tmp_path, tmp_path_factory):
    recipe = (ROOT / "examples/ci/against.yml").read_text()
    assert blocks((ROOT / "docs/against.md").read_text("utf-8"), "yaml") == [recipe]
    job = " && ".join(re.findall(r"run: ((?:git|loopcheck) .*)", recipe)).replace("run ", "run --cases 60 ")
    engine = tmp_path / "toy_engine.py"
    git = "git -c user.name=test -c user.email=test@example.com"
    assert (
        shell(
            f"git init -q && git add . && {git} commit -qm base && git update-ref refs/remotes/origin/main @"
        ).returncode
        == 0
    )

    def pull_request(old, new):
        engine.write_text(engine.read_text().replace(old, new))
        runner = tmp_path_factory.mktemp("runner")
        return shell(f"{git} commit -qam change && export GITHUB_BASE_REF=main RUNNER_TEMP={runner} && {job}")

    harmless = pull_request("keep snapshots small", "keep them small")
    assert (harmless.returncode, ": 0 cases fixed" in harmless.stdout) == (0, True), harmless.stderr
    fix = pull_request(" if value}", "}")
    assert (fix.returncode, "Fixed in" in fix.stdout) == (0, True)
    assert pull_request("index, index + 1", "0, index + 1").returncode == 1

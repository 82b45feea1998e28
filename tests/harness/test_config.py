"""`[tool.loopcheck]` means the same from every folder of a project."""

import json
import shlex
import shutil
import subprocess
import sys

import pytest

from shorthand import ROOT, cli, loopcheck_command

TOY = "toy_adapter:ToyAdapter"
SERVED_TOY = shlex.join(loopcheck_command("serve", "--engine", TOY))


@pytest.fixture
def subfolder(tmp_path):
    project = shutil.copytree(ROOT / "examples/toy", tmp_path / "my project")
    shutil.copy(ROOT / "examples/plugins/my_checks.py", project)
    (project / "deeper").mkdir()
    return project / "deeper"


def configure(subfolder, **keys):
    lines = [f"{key} = {json.dumps(value)}" for key, value in {"cases": 20, **keys}.items()]
    (subfolder.parent / "pyproject.toml").write_text("\n".join(["[tool.loopcheck]", *lines]))


def test_modules_are_found_beside_the_file_also_by_workers(subfolder):
    configure(subfolder, engine=TOY, strategy="my_checks:reviews", invariants=["my_checks:small_inbox"], workers=2)
    done = cli("run", cwd=subfolder)
    assert (done.returncode, done.stderr) == (1, "")
    assert "small-inbox" in done.stdout


def test_exec_runs_beside_the_file_and_so_does_its_replay_command(subfolder):
    configure(subfolder, exec=SERVED_TOY)
    lines = cli("run", cwd=subfolder).stdout.splitlines()
    done = cli(*shlex.split(lines[lines.index("Replay") + 1])[1:], cwd=subfolder)
    assert (done.returncode, "loopcheck: toy" in done.stdout) == (1, True)


@pytest.mark.parametrize("keys", [{"exec": SERVED_TOY}, {"engine": TOY}])
def test_pytest_finds_the_configured_engine(subfolder, keys):
    configure(subfolder, **keys)
    (subfolder / "test_it.py").write_text("import loopcheck\nTestIt = loopcheck.suite()\n")
    done = subprocess.run([sys.executable, "-m", "pytest"], cwd=subfolder, capture_output=True, text=True)
    assert "FAIL on toy" in done.stdout


@pytest.mark.parametrize(
    ("keys", "arguments"),
    [
        ({"exec": "false"}, ["--engine", "reference"]),
        ({"exec": "false"}, ["--fault", "loop-start-rerun"]),
        ({"engine": TOY}, ["--exec", shlex.join(loopcheck_command("serve"))]),
    ],
)
def test_the_command_line_replaces_the_configured_engine(subfolder, keys, arguments):
    configure(subfolder, **keys)
    assert "loopcheck: reference" in cli("run", "--cases", 1, *arguments, cwd=subfolder).stdout


def test_engine_and_exec_exclude_each_other(subfolder):
    configure(subfolder, engine=TOY, exec=SERVED_TOY)
    done = cli("run", cwd=subfolder)
    assert (done.returncode, "has both engine and exec" in done.stderr) == (2, True)

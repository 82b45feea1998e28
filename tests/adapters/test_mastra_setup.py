"""What a user without Node or Mastra is told."""

from pathlib import Path

import pytest

from loopcheck import UsageError
from loopcheck.adapters.mastra import MastraAdapter


def test_without_node(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(UsageError, match=r"no `node` on the PATH.*nvm install 22"):
        MastraAdapter()


@pytest.mark.parametrize("version", ["v20.20.2", "v22.9.0"])
def test_with_an_old_node(tmp_path, monkeypatch, version):
    node = Path(tmp_path, "node")
    node.write_text(f"#!/bin/sh\necho {version}\n")
    node.chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(UsageError, match=f"needs Node 22.13 or later, but .* is {version}"):
        MastraAdapter()


@pytest.mark.engines
def test_without_the_package(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(UsageError, match="Install it there with: npm install @mastra/core zod"):
        MastraAdapter()

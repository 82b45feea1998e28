"""Searches over HTTP for each defect, prints the table of README.md, and saves any case that is absent."""

import os
from contextlib import closing
from pathlib import Path

import loopcheck
from fastgpt_server import TOKEN, Deployment, serving
from loopcheck.adapters.fastgpt import FastGPTAdapter
from loopcheck_engine.faults import FASTGPT_DEFECTS
from loopcheck_strategies.casefile import dump_case

os.environ["FASTGPT_TOKEN"] = TOKEN
for defect, fault in FASTGPT_DEFECTS.items():
    with serving(Deployment(fault)) as url, closing(FastGPTAdapter(url)) as adapter:
        findings = loopcheck.run(adapter, corpus=False).findings
    if first := min(findings, key=lambda finding: finding.found_at, default=None):
        if not (path := Path(__file__).parent / f"cases/{defect}.json").exists():
            path.write_text(dump_case(first.case), encoding="utf-8")
        print(f"| {defect} | `{fault}` | {first.found_at} | `{first.invariant}` | {first.steps} |", flush=True)
    else:
        print(f"| {defect} | `{fault}` | not found | | |", flush=True)

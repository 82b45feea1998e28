"""The only test that a mutant faces: the campaign of `loopcheck run --cases 1500`, up to its first finding."""

import os
import resource

import pytest

from loopcheck.campaign.campaign import Campaign
from loopcheck.campaign.events import Found
from loopcheck.campaign.settings import Settings

CPU_SECONDS = 30
MEMORY_BYTES = 2 << 30


def stop_at_a_finding(event):
    if isinstance(event, Found):
        pytest.fail("the campaign has a finding")


def test_the_campaign_passes():
    if "__mutmut_" in os.environ.get("MUTANT_UNDER_TEST", ""):
        # A mutant may loop for ever, appending rows as it goes.
        resource.setrlimit(resource.RLIMIT_CPU, (CPU_SECONDS, CPU_SECONDS))
        resource.setrlimit(resource.RLIMIT_AS, (MEMORY_BYTES, MEMORY_BYTES))
    assert not Campaign(Settings(cases=1500, workers=0), stop_at_a_finding).run().findings

"""From a failure to a finding: run it again, run it without pauses, and shrink it."""

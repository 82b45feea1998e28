"""Many cases: the settings, the workers, coverage, events, and the report as a value."""

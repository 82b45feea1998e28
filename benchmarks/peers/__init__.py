"""The same two workloads on other engines, each in its fastest documented way."""

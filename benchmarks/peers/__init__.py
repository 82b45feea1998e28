"""The same workloads on other engines, each in its fastest documented way."""

"""The benchmark suite, its report and the speed gate. docs/benchmarks.md has the method."""

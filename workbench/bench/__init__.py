"""Timing functions over a range of sizes, and keeping the results."""

from workbench.bench.estimates import estimate
from workbench.bench.loading import load
from workbench.bench.recordings import kernel_benchmark
from workbench.bench.results import BenchmarkResult, Counts, Point
from workbench.bench.sweep import benchmark

__all__ = ["BenchmarkResult", "Counts", "Point", "benchmark", "estimate", "kernel_benchmark", "load"]

"""Timing functions over a range of sizes, and keeping the results."""

from workbench.bench.results import BenchmarkResult, Point, load
from workbench.bench.sweep import benchmark

__all__ = ["BenchmarkResult", "Point", "benchmark", "load"]

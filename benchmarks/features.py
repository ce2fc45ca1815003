"""Every feature, as a user would type it, on a small and a large input. Both sweeps run these."""

SETUP = """
import jax, numpy as np, workbench as wb
from tests.model_kernels import *
from workbench import algorithms, bench, kernels

MMA = "#ttg.nvidia_mma<{versionMajor = 3, warpsPerCTA = [8, 1], instrShape = [16, 128, 16]}>"
ROWS = "#ttg.blocked<{sizePerThread = [1, 8], threadsPerWarp = [2, 16], warpsPerCTA = [8, 1], order = [1, 0]}>"
SHARED = "#ttg.swizzled_shared<{vec = 8, perPhase = 1, maxPhase = 8, order = [1, 0]}>"
row, rows, head, heads = halves(4, 768), halves(2048, 12288), halves(1, 128, 64), halves(8, 2048, 128)
square, large_square = halves(256, 256), halves(2048, 2048)
signal = np.random.default_rng(0).standard_normal((64, 4096), dtype=np.float32)

# Starts the workers.
wb.lower(layer_norm, halves(1, 16)).resources, wb.trace(layer_norm, halves(1, 16)), wb.lower(jax.nn.relu, row)
wb.layout(ROWS).view().picture().png()
"""

FEATURES = {
    "layout": ("wb.layout(MMA, (128, 128))", "wb.layout(MMA, (2048, 4096))"),
    "Mosaic layout": ("wb.layout('WGMMA_LAYOUT', (64, 24))", "wb.layout('WGMMA_LAYOUT', (1920, 1000))"),
    "memory layout": ("wb.layout(SHARED, (64, 64))", "wb.layout(SHARED, (2048, 1024))"),
    "playground": ("wb.playground(wb.layout(ROWS, (32, 128)))", "wb.playground(wb.layout(ROWS, (1024, 2048)))"),
    "conversion": (
        "wb.conversion(wb.layout(MMA, (128, 128)), ROWS)",
        "wb.conversion(wb.layout(MMA, (2048, 1024)), ROWS)",
    ),
    "reduction": ("wb.reduction(wb.layout(MMA, (128, 128)), 0)", "wb.reduction(wb.layout(MMA, (2048, 1024)), 0)"),
    "bank_conflicts": (
        "wb.bank_conflicts(wb.layout(MMA, (128, 128)), SHARED)",
        "wb.bank_conflicts(wb.layout(MMA, (1024, 1024)), SHARED)",
    ),
    "explore": ("wb.explore(layer_norm, row, num_warps=[2, 4])", "wb.explore(attention, heads, BN=[128, 64])"),
    "lower": ("(small := wb.lower(layer_norm, row))", "(large := wb.lower(attention, heads))"),
    "diff": (
        "wb.diff(small, wb.lower(layer_norm, row, num_warps=1))",
        "wb.diff(large, wb.lower(attention, heads, target='sm_80'))",
    ),
    "save .wbl": ("small.save('small.wbl')", "large.save('large.wbl')"),
    "load": ("wb.load('small.wbl')", "wb.load('large.wbl')"),
    "save .html": (
        "wb.explore(layer_norm, row, num_warps=[2, 4]).save('small.html')",
        "wb.explore(persistent_matmul, large_square, TILE=[128, 64]).save('large.html')",
    ),
    "explore JAX": (
        "wb.explore(transformer, *transformer_arguments(128, 64, 1))",
        "wb.explore(transformer, *transformer_arguments(1000, 768, 12))",
    ),
    "buffers": (
        "wb.lower(transformer, *transformer_arguments(128, 64, 1), target='cpu').buffers",
        "wb.lower(transformer, *transformer_arguments(2048, 1024, 12), target='cpu').buffers",
    ),
    "explore Mosaic": (
        "wb.explore(kernels.softmax_mosaic, signal[:, :128])",
        "wb.explore(kernels.softmax_mosaic, signal)",
    ),
    "fragments": (
        "wb.fragments(lambda x: x * x + 1, shape=(64, 8))",
        "wb.fragments(lambda x: (x - x.reduce('max', 1).broadcast_minor(256)).exp(), shape=(256, 256))",
    ),
    "run": (
        "wb.run(layer_norm_kernel, (4,), row, row[0], row.copy(), 768, 1024)",
        "wb.run(layer_norm_kernel, (2048,), rows, rows[0], rows.copy(), 12288, 16384)",
    ),
    "trace": ("wb.trace(attention, head)", "wb.trace(attention, heads)"),
    "trace a loop": ("wb.trace(persistent_matmul, square)", "wb.trace(persistent_matmul, large_square)"),
    "algorithms": ("algorithms.fft(range(8))", "algorithms.fft(range(256))"),
    "top-k steps": ("algorithms.top_k(signal[0, :16], 4)", "algorithms.approx_top_k(signal[0], 64, 256)"),
    "cipher steps": ("algorithms.philox(3, 9)", "algorithms.counters('threefry', 256)"),
    "estimate": ("bench.estimate(layer_norm, row)", "bench.estimate(kernels.fft_naive, signal + 0j)"),
    "kernels": ("kernels.softmax(row)", "kernels.top_k(signal, 40)"),
    "benchmark": (
        "wb.benchmark(layer_norm, [768], lambda n: (halves(4, n),), reference=jax.nn.standardize)",
        "wb.benchmark({'ours': layer_norm, 'jax': jax.nn.standardize}, [768, 1600, 5120, 12288], "
        "lambda n: (halves(256, n),), reference=jax.nn.standardize, num_warps=[2, 4, 8])",
    ),
}

"""Softmax that reads a long row once, by holding it in the registers of a cluster of thread blocks.

From sm_90 on, up to eight blocks can be promised to run at the same time, and so can wait for one another. Each
holds a part of the row, and they swap only their summaries. It is written in Gluon, where a layout can say which
block holds what.
"""

from typing import cast

import triton
import triton.language as tl
from triton.experimental import gluon
from triton.experimental.gluon import language as gl

from workbench.errors import WorkbenchError
from workbench.kernels.rows import AnyArray, rows_of
from workbench.kernels.simple_softmax import DTYPES
from workbench.kernels.softmax_steps import exp, floor_of
from workbench.kernels.split_softmax import softmax_split
from workbench.runtime.cuda import attached_gpu
from workbench.runtime.hosts import diverted_to
from workbench.runtime.outputs import Output
from workbench.runtime.running import launch

MOST_BLOCKS = 8
USUAL_PART, LONGEST_PART = 16384, 32768
"""With the usual part a multiprocessor has room for two blocks, so one can load while the other waits."""
HELD_BY_THREAD = 64
CLUSTER_BARRIER = tl.constexpr("barrier.cluster.arrive.release; barrier.cluster.wait.acquire; mov.u32 $0, 0;")


@triton.constexpr_function
def row_for_each_block(blocks: int, warps: int, vector: int) -> gl.BlockedLayout:
    bases = [[1 << bit, 0] for bit in range(blocks.bit_length() - 1)]
    return gl.BlockedLayout([1, vector], [1, 32], [1, warps], [1, 0], bases)


@gluon.jit
def cluster_softmax_kernel(
    x_ptr: tl.tensor,
    y_ptr: tl.tensor,
    largest_ptr: tl.tensor,
    total_ptr: tl.tensor,
    cols: tl.tensor,
    BLOCKS: tl.constexpr,
    PART: tl.constexpr,
    VECTOR: tl.constexpr,
) -> None:
    cols = cols // VECTOR * VECTOR
    row = gl.program_id(0).to(gl.int64)

    # One program is a whole cluster. It sees its row as a matrix of parts, with a block for each.
    layout: tl.constexpr = row_for_each_block(BLOCKS, gl.num_warps(), VECTOR)
    part = gl.arange(0, BLOCKS, gl.SliceLayout(1, layout))
    col = part[:, None] * PART + gl.arange(0, PART, gl.SliceLayout(0, layout))[None, :]

    x = gl.load(x_ptr + row * cols + col, mask=col < cols, other=-float("inf")).to(gl.float32)
    own_largest = gl.maximum(gl.max(x, axis=1), floor_of(gl.float32))
    numerator = exp(x - own_largest[:, None])
    gl.store(largest_ptr + row * BLOCKS + part, own_largest)
    gl.store(total_ptr + row * BLOCKS + part, gl.sum(numerator, axis=1))

    gl.inline_asm_elementwise(CLUSTER_BARRIER, "=r", [], gl.int32, is_pure=False, pack=1)

    # Every block reads all the summaries, from L2, since its own L1 cache knows nothing of the others' stores.
    all_parts = row * BLOCKS + part[:, None] * 0 + gl.arange(0, BLOCKS, gl.SliceLayout(0, layout))[None, :]
    largests = gl.load(largest_ptr + all_parts, cache_modifier=".cg")
    totals = gl.load(total_ptr + all_parts, cache_modifier=".cg")
    largest = gl.max(largests, axis=1)
    total = gl.sum(totals * exp(largests - largest[:, None]), axis=1)

    scale = exp(own_largest - largest) / total
    gl.store(y_ptr + row * cols + col, numerator * scale[:, None], mask=col < cols)


def softmax_cluster(x: AnyArray) -> AnyArray:
    """Softmax with one read and one write of rows of up to 262,144 elements.

    Clusters need sm_90 or later, and Gluon has no interpreter. Without such a GPU, `softmax_split` runs in its
    place: the same arithmetic, with the end of a launch for a barrier.
    """
    rows = rows_of(x, "softmax_cluster", DTYPES)
    if rows.length > MOST_BLOCKS * LONGEST_PART:
        raise WorkbenchError(
            f"A cluster's registers hold {MOST_BLOCKS * LONGEST_PART:,} elements, and a row of x has "
            f"{rows.length:,}. Use softmax."
        )

    gpu, is_being_examined = attached_gpu(), diverted_to.get() is not None
    if rows.is_empty or not (is_being_examined or (gpu and gpu.capability >= 90)):
        return softmax_split(x)

    padded = triton.next_power_of_2(rows.length)
    blocks = min(max(2, padded // USUAL_PART), MOST_BLOCKS)
    part = max(padded // blocks, 32 * HELD_BY_THREAD)

    y = Output("y", x)
    summaries = [Output(name, x, (rows.count, blocks), "float32").argument for name in ("largest", "total")]
    settings = {"BLOCKS": blocks, "PART": part, "VECTOR": rows.vector}
    settings |= {"num_ctas": blocks, "num_warps": part // (32 * HELD_BY_THREAD)}
    launch(cluster_softmax_kernel, (rows.count,), rows.array, y.argument, *summaries, rows.length, **settings)
    return cast(AnyArray, y.result())

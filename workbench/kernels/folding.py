"""A tile of short rows, shaped so that few threads share each row.

Triton spreads threads along a tile's last axis and then down its first, and keeps what is left over in registers.
Taken as it lies, a row of 32 would fill a warp, and each element would pay for five shuffles in every reduction. So
the rows are cut into stretches, and the tile lists the first stretch of every row, then the second, and so on:

    a0 a1 a2 a3        a0 a1
    b0 b1 b2 b3   ->   b0 b1      four threads: the first holds a0 and a2, and a row spans only two
                       a2 a3
                       b2 b3
"""

import triton
import triton.language as tl

FEWEST_LANES = 8
"""The fewest threads to share a row: so many float32 fill a 32-byte sector, the least that memory delivers."""


@triton.jit
def folded(ROWS: tl.constexpr, BLOCK: tl.constexpr, WIDTH: tl.constexpr) -> tl.tuple:
    """The row and the column at each place of a tile, for ROWS rows of BLOCK in stretches of WIDTH."""
    stretch = tl.arange(0, BLOCK // WIDTH * ROWS)[:, None]
    return stretch % ROWS, stretch // ROWS * WIDTH + tl.arange(0, WIDTH)[None, :]

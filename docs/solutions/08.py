import triton
import triton.language as tl

# Four reads and two writes of the matrix, against one of each.
unfused_slowdown = 3


@triton.jit
def safe_softmax(x_ptr, y_ptr, n, BLOCK: tl.constexpr):
    cols = tl.arange(0, BLOCK)
    offsets = tl.program_id(0) * n + cols
    x = tl.load(x_ptr + offsets, cols < n, -float("inf"))
    top = tl.exp(x - tl.max(x, axis=0))
    tl.store(y_ptr + offsets, top / tl.sum(top, axis=0), cols < n)


@triton.jit
def long_softmax(x_ptr, y_ptr, n):
    row_start = tl.program_id(0) * n

    largest, total = -float("inf"), 0.0
    for start in range(0, n, 512):
        cols = start + tl.arange(0, 512)
        x = tl.load(x_ptr + row_start + cols, cols < n, -float("inf"))
        new_largest = tl.maximum(largest, tl.max(x, axis=0))
        total = total * tl.exp(largest - new_largest) + tl.sum(tl.exp(x - new_largest), axis=0)
        largest = new_largest

    for start in range(0, n, 512):
        cols = start + tl.arange(0, 512)
        x = tl.load(x_ptr + row_start + cols, cols < n, -float("inf"))
        tl.store(y_ptr + row_start + cols, tl.exp(x - largest) / total, cols < n)

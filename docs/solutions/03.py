import triton
import triton.language as tl

# Lane 0 starts at byte 16 and lane 31 at byte 388, in sector 12. A step of 12 bytes skips no sector.
sectors_fetched = 13

coalesced_layout = (
    "#ttg.blocked<{sizePerThread = [1, 8], threadsPerWarp = [4, 8], warpsPerCTA = [4, 1], order = [1, 0]}>"
)


@triton.jit
def gather_rows(table_ptr, starts_ptr, out_ptr, WIDTH: tl.constexpr):
    row = tl.program_id(0)
    cols = tl.arange(0, WIDTH)
    start = tl.multiple_of(tl.load(starts_ptr + row), 4)
    values = tl.load(table_ptr + start + cols)
    tl.store(out_ptr + row * WIDTH + cols, values)

# The bits give (0, 2), (0, 4), (1, 4) and (2, 8). The two 4s cancel.
xor_element = (3, 10)

# Two rows span the banks, so the phase changes every second row, and runs through all four groups of a row.
conflict_free = "#ttg.swizzled_shared<{vec = 8, perPhase = 2, maxPhase = 4, order = [1, 0]}>"

# Each warp keeps its own 16 rows.
within_warps = "#ttg.blocked<{sizePerThread = [1, 8], threadsPerWarp = [16, 2], warpsPerCTA = [4, 1], order = [1, 0]}>"

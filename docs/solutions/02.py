# Row 11 is in the lower left warp, at (3, 6). That is the patch (1, 3), so lane 8 + 3, and (1, 0) inside the patch.
blocked_owner = (2, 11, 2)

# The tile of 16 × 32 is twice as high as the tensor and four times as wide.
copies_held = 8

row_per_warp = "#ttg.blocked<{sizePerThread = [1, 4], threadsPerWarp = [1, 32], warpsPerCTA = [4, 1], order = [1, 0]}>"

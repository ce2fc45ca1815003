# 128 × 40 elements over 128 threads is 40 each, in pairs.
fragment_registers = (20, 2)

# Four lanes share a row, which takes two shuffles, and each thread has a part of two rows.
row_sum_shuffles = 4

wgmma_bases = """#ttg.linear<{
    register = [[0, 1], [8, 0], [0, 8]],
    lane = [[0, 2], [0, 4], [1, 0], [2, 0], [4, 0]],
    warp = [[16, 0], [32, 0]],
    block = []
}>"""

"""That the same code is compiled once, and that nothing else is taken for the same code."""

import numpy as np
import pytest
import triton
import triton.language as tl

import workbench as wb
from tests.sample_kernels import double
from workbench.compilers.results_cache import ResultsCache
from workbench.runtime.compiling import LATE_WORKER

X = np.zeros(4096, np.float32)


def test_the_least_recently_used_go_first_and_a_huge_one_is_not_kept():
    cache, made = ResultsCache(most_bytes=6000), []

    def ask(keys, size=1000):
        return [cache.get(key, lambda key=key: made.append(key) or key * size) for key in keys]

    assert ask("abcdaeab") == [key * 1000 for key in "abcdaeab"]
    ask("zz", size=2000)
    ask("a")
    assert "".join(made) == "abcdebzz"


def stages_kept():
    from workbench.compilers.triton_compile import _results

    return sum(key[0] == "stage_text" for key in _results._pickled)


def test_another_size_is_the_same_code():
    LATE_WORKER.stop()
    first = wb.lower(double, X, X, 1024).stages["ptx"].text
    kept = LATE_WORKER.call(stages_kept)
    assert wb.lower(double, X[16:], X, 2048).stages["ptx"].text == first
    assert LATE_WORKER.call(stages_kept) == kept > 0


def test_a_static_print_shows_each_time_and_before_an_error(capsys):
    @triton.jit
    def kernel(N: tl.constexpr):
        tl.static_print("N is", N)
        tl.arange(0, N)

    wb.lower(kernel, 4)
    wb.lower(kernel, 4)
    with pytest.raises(wb.CompileError):
        wb.lower(kernel, 3)
    assert capsys.readouterr().out == "N is 4\nN is 4\nN is 3\n"


@pytest.mark.parametrize("change", [{"n": 1001}, {"num_warps": 2}, {"maxnreg": 32}, {"target": "sm_80"}])
def test_alignment_options_and_the_target_make_other_code(change):
    usual = {"n": 1024, "BLOCK": 1024, "target": "sm_90"}
    texts = {wb.lower(double, X, X, **settings).stages["ptx"].text for settings in (usual, usual | change)}
    assert len(texts) == 2

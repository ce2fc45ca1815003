import jax.numpy as jnp
import triton
import triton.language as tl

# Bits 0, 1 and 9 of the index choose the register, bits 2 to 6 the lane, and bits 7 and 8 the warp.
butterfly_crossings = (3, 5, 2)


@triton.jit
def last_butterflies(even_ptr, odd_ptr, out_ptr, HALF: tl.constexpr):
    k = tl.arange(0, HALF)
    even_re, even_im = tl.load(even_ptr + 2 * k), tl.load(even_ptr + 2 * k + 1)
    odd_re, odd_im = tl.load(odd_ptr + 2 * k), tl.load(odd_ptr + 2 * k + 1)

    angle = -3.141592653589793 * k / HALF
    w_re, w_im = tl.cos(angle), tl.sin(angle)
    turned_re = w_re * odd_re - w_im * odd_im
    turned_im = w_re * odd_im + w_im * odd_re

    tl.store(out_ptr + 2 * k, even_re + turned_re)
    tl.store(out_ptr + 2 * k + 1, even_im + turned_im)
    tl.store(out_ptr + 2 * (k + HALF), even_re - turned_re)
    tl.store(out_ptr + 2 * (k + HALF) + 1, even_im - turned_im)


def inverse_by_forward(spectrum):
    return jnp.conj(jnp.fft.fft(jnp.conj(spectrum))) / spectrum.shape[-1]

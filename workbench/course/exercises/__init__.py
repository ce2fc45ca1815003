"""One module a lesson. No answer is written here: a check works it out, or asks the compiler.

Triton and JAX are imported only inside checks, so that the exercises on layouts work with neither.
"""

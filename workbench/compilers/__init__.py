"""Adapters to the compilers: the only code that touches their private interfaces or minds their versions."""

"""The small numbers that keep floating-point arithmetic safe."""

# Stands in for zero as a divisor or in a logarithm. It is near the smallest normal double.
TINY = 1e-300

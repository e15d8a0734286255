"""Splits, their tests and the partitions that they make, as frozen data and in words."""

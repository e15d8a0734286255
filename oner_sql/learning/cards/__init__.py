"""Learns a scorecard: each column's bins, a regression on them, and the points that it gives."""

"""Decides what to count, and turns the counts into trees, rankings and bins."""

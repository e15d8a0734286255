"""Pure functions that find one column's best split from its histogram.

A criterion scores groups of rows. A splitter searches the ways to group a histogram's cells under
one criterion, and returns the best as a candidate.
"""

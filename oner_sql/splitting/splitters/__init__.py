"""The splitters, one for each sort of search for a column's best split."""

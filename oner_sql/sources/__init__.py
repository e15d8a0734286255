"""This package opens what users pass as a source: a file, a frame, a table or a query.

`opening.opened` is the entry point, and gives a `source.Source`. A text file takes three steps:

1. `files` finds it, and hands it to the reader for its format.
2. The reader, such as `delimited`, describes it as a `text_table.TextTable`.
3. `casting` detects each column's type and casts the text to it.
"""

"""Has the engine reduce a table to histograms of sufficient statistics.

A fit takes these steps:

1. `roles` decides which column is the target, the weight or a feature. It matches names through
   `column_names`, and reads the options that are given by column through `column_options`.
2. `target_rows` finds the target's classes or its range, through `labels`.
3. `profile` finds each feature's range, and sets aside `identifiers` and columns of many levels.
4. `fold_plans` assigns the rows to folds, for cross-validation or a holdout.
5. `sampling` counts a random sample of a large table, so that most columns can be ruled out.
6. `node_counts` counts the columns in the nodes at one depth of the tree. A column with many
   values is counted in the cells of one of the `grids`, and `refinement` picks the cells to refine.

Every histogram comes from `counter`. It divides its requests into `batches` of one statement
each, and `parsing` reads the results into `counts`.
"""

-- A fit

SELECT @@TRANCOUNT;

SELECT TOP 0 *
FROM shop.customers AS t
WHERE (visits > 0);

SELECT name, system_type_name FROM sys.dm_exec_describe_first_result_set(N'SELECT TOP 0 *
FROM shop.customers AS t
WHERE (visits > 0)', NULL, 0) ORDER BY column_ordinal;

SELECT TOP 1003 oner_label, COUNT_BIG(*) AS oner_rows
FROM (
SELECT (CAST(t.[y] AS NVARCHAR(4000)) + N'|') COLLATE Latin1_General_100_BIN2 AS oner_label
FROM shop.customers AS t
WHERE (visits > 0)
) AS r
GROUP BY oner_label;

SELECT
  MIN(CAST(t.[amount] AS FLOAT)) AS oner_1,
  MAX(CAST(t.[amount] AS FLOAT)) AS oner_2,
  MIN(t.[visits]) AS oner_3,
  MAX(t.[visits]) AS oner_4,
  MIN(t.[price]) AS oner_5,
  MAX(t.[price]) AS oner_6
FROM shop.customers AS t
WHERE (visits > 0);

SELECT TOP 7663
  s.request,
  s.level_0,
  s.level_1,
  s.level_2,
  s.level_3,
  s.level_4,
  s.oner_label,
  COUNT_BIG(*) AS total_rows
FROM (
SELECT
  CASE k.request WHEN 0 THEN r.oner_x0 END AS level_0,
  CASE k.request WHEN 1 THEN r.oner_x1 END AS level_1,
  CASE k.request WHEN 2 THEN r.oner_x2 END AS level_2,
  CASE k.request WHEN 3 THEN r.oner_x3 WHEN 4 THEN r.oner_x4 WHEN 5 THEN r.oner_x5 WHEN 7 THEN r.oner_x7 END AS level_3,
  CASE k.request WHEN 6 THEN r.oner_x6 END AS level_4,
  k.request AS request,
  r.oner_label AS oner_label
FROM (
SELECT
  CAST(t.[amount] AS FLOAT) AS oner_x0,
  t.[visits] AS oner_x1,
  t.[price] AS oner_x2,
  DATEDIFF(day, CAST('1970-01-01' AS DATE), t.[joined]) AS oner_x3,
  DATEDIFF_BIG(microsecond, CAST('1970-01-01' AS DATETIME2), t.[seen]) AS oner_x4,
  DATEDIFF_BIG(microsecond, CAST('1970-01-01' AS DATETIME2), SWITCHOFFSET(t.[paid], '+00:00')) AS oner_x5,
  (CAST(t.[plan] AS NVARCHAR(4000)) + N'|') COLLATE Latin1_General_100_BIN2 AS oner_x6,
  CAST(t.[active] AS INTEGER) AS oner_x7,
  (CAST(t.[y] AS NVARCHAR(4000)) + N'|') COLLATE Latin1_General_100_BIN2 AS oner_label
FROM shop.customers AS t
WHERE (visits > 0)
) AS r
CROSS JOIN (SELECT * FROM (VALUES
    (0),
    (1),
    (2),
    (3),
    (4),
    (5),
    (6),
    (7)
  ) AS v (request)) AS k
) AS s
GROUP BY s.request, s.level_0, s.level_1, s.level_2, s.level_3, s.level_4, s.oner_label;

-- A holdout by key

SELECT @@TRANCOUNT;

SELECT TOP 0 *
FROM shop.customers AS t;

SELECT name, system_type_name FROM sys.dm_exec_describe_first_result_set(N'SELECT TOP 0 *
FROM shop.customers AS t', NULL, 0) ORDER BY column_ordinal;

SELECT TOP 1003 oner_label, COUNT_BIG(*) AS oner_rows
FROM (
SELECT (CAST(t.[y] AS NVARCHAR(4000)) + N'|') COLLATE Latin1_General_100_BIN2 AS oner_label
FROM shop.customers AS t
) AS r
GROUP BY oner_label;

SELECT TOP 565
  s.level_0,
  s.oner_label,
  s.oner_fold,
  COUNT_BIG(*) AS total_rows
FROM (
SELECT
  r.oner_x0 AS level_0,
  r.oner_fold AS oner_fold,
  r.oner_label AS oner_label
FROM (
SELECT c.*, CASE WHEN ((CAST(c.oner_turn AS BIGINT) * 3000) % 10000) < 3000 THEN 1 ELSE 0 END AS oner_fold
FROM (
SELECT b.*, DENSE_RANK() OVER (ORDER BY
  b.oner_shuffled, b.oner_rank) AS oner_turn
FROM (
SELECT a.*, ((CAST(((207322366261019 + (CAST((CAST(a.oner_rank AS BIGINT) % 2147483647) AS BIGINT) * 48271)) % 2147483647) AS BIGINT) * (((207322366261019 + (CAST((CAST(a.oner_rank AS BIGINT) % 2147483647) AS BIGINT) * 48271)) % 2147483647) + 1013904223)) % 2147483647) AS oner_shuffled
FROM (
SELECT
  CAST(t.[amount] AS FLOAT) AS oner_x0,
DENSE_RANK() OVER (ORDER BY (CAST(t.[plan] AS NVARCHAR(4000)) + N'|') COLLATE Latin1_General_100_BIN2) AS oner_rank,
  (CAST(t.[y] AS NVARCHAR(4000)) + N'|') COLLATE Latin1_General_100_BIN2 AS oner_label
FROM shop.customers AS t
) AS a
) AS b
) AS c
) AS r
) AS s
GROUP BY s.level_0, s.oner_label, s.oner_fold;

SELECT
  SUM(CASE WHEN k.oner_key IS NULL THEN k.oner_squares_0 ELSE k.oner_total_0 * k.oner_total_0 END) AS oner_total_0_by_key,
  SUM(k.oner_squares_0) AS oner_total_0_by_row,
  SUM(CASE WHEN k.oner_key IS NULL THEN k.oner_squares_1 ELSE k.oner_total_1 * k.oner_total_1 END) AS oner_total_1_by_key,
  SUM(k.oner_squares_1) AS oner_total_1_by_row,
  SUM(CASE WHEN k.oner_key IS NULL THEN k.oner_squares_2 ELSE k.oner_total_2 * k.oner_total_2 END) AS oner_total_2_by_key,
  SUM(k.oner_squares_2) AS oner_total_2_by_row
FROM (
SELECT
  SUM(r.oner_residual_0) AS oner_total_0,
  SUM(r.oner_residual_0 * r.oner_residual_0) AS oner_squares_0,
  SUM(r.oner_residual_1) AS oner_total_1,
  SUM(r.oner_residual_1 * r.oner_residual_1) AS oner_squares_1,
  SUM(r.oner_residual_2) AS oner_total_2,
  SUM(r.oner_residual_2 * r.oner_residual_2) AS oner_squares_2,
  r.oner_key AS oner_key
FROM (
SELECT
  (CAST(CASE WHEN (CAST(t.[y] AS NVARCHAR(4000)) + N'|') COLLATE Latin1_General_100_BIN2 = N'low|' THEN 1 ELSE 0 END AS FLOAT) - 2.6666666666666666e-01) * 1e0 AS oner_residual_0,
  (CAST(CASE WHEN (CAST(t.[y] AS NVARCHAR(4000)) + N'|') COLLATE Latin1_General_100_BIN2 = N'mid|' THEN 1 ELSE 0 END AS FLOAT) - 3.7777777777777777e-01) * 1e0 AS oner_residual_1,
  (CAST(CASE WHEN (CAST(t.[y] AS NVARCHAR(4000)) + N'|') COLLATE Latin1_General_100_BIN2 = N'top|' THEN 1 ELSE 0 END AS FLOAT) - 3.5555555555555557e-01) * 1e0 AS oner_residual_2,
  CASE WHEN NOT (t.[plan] IS NULL) THEN (CAST(t.[plan] AS NVARCHAR(4000)) + N'|') COLLATE Latin1_General_100_BIN2 END AS oner_key
FROM shop.customers AS t
) AS r
GROUP BY r.oner_key
) AS k;

SELECT
  SUM(CASE WHEN k.oner_key IS NULL THEN k.oner_squares_0 ELSE k.oner_total_0 * k.oner_total_0 END) AS oner_total_0_by_key,
  SUM(k.oner_squares_0) AS oner_total_0_by_row
FROM (
SELECT
  SUM(r.oner_residual_0) AS oner_total_0,
  SUM(r.oner_residual_0 * r.oner_residual_0) AS oner_squares_0,
  r.oner_key AS oner_key
FROM (
SELECT
  (CAST(CASE WHEN t.[amount] IS NULL OR t.[amount] > 18e0 THEN 1 ELSE 0 END AS FLOAT) - 6.8888888888888888e-01) * 1e0 AS oner_residual_0,
  CASE WHEN NOT (t.[plan] IS NULL) THEN (CAST(t.[plan] AS NVARCHAR(4000)) + N'|') COLLATE Latin1_General_100_BIN2 END AS oner_key
FROM shop.customers AS t
) AS r
GROUP BY r.oner_key
) AS k;

-- A tree of rates on parts of dates

SELECT @@TRANCOUNT;

SELECT TOP 0 *
FROM shop.customers AS t;

SELECT name, system_type_name FROM sys.dm_exec_describe_first_result_set(N'SELECT TOP 0 *
FROM shop.customers AS t', NULL, 0) ORDER BY column_ordinal;

SELECT TOP 1003 oner_label, COUNT_BIG(*) AS oner_rows
FROM (
SELECT (CAST(t.[y] AS NVARCHAR(4000)) + N'|') COLLATE Latin1_General_100_BIN2 AS oner_label
FROM shop.customers AS t
) AS r
GROUP BY oner_label;

SELECT TOP 6307
  s.request,
  s.level_0,
  s.level_1,
  s.oner_label,
  COUNT_BIG(*) AS total_rows
FROM (
SELECT
  CASE k.request WHEN 0 THEN r.oner_x0 WHEN 2 THEN r.oner_x2 END AS level_0,
  CASE k.request WHEN 1 THEN r.oner_x1 END AS level_1,
  k.request AS request,
  r.oner_label AS oner_label
FROM (
SELECT
  (DATEDIFF(day, '0001-01-01', CAST(t.[joined] AS DATE)) % 7 + 1) AS oner_x0,
  DATEPART(hour, CAST(CAST(SWITCHOFFSET(t.[paid], '+00:00') AS DATETIME2) AS DATETIME2)) AS oner_x1,
  CAST(t.[active] AS INTEGER) AS oner_x2,
  (CAST(t.[y] AS NVARCHAR(4000)) + N'|') COLLATE Latin1_General_100_BIN2 AS oner_label
FROM shop.customers AS t
) AS r
CROSS JOIN (SELECT * FROM (VALUES
    (0),
    (1),
    (2)
  ) AS v (request)) AS k
) AS s
GROUP BY s.request, s.level_0, s.level_1, s.oner_label;

SELECT TOP 18919
  s.request,
  s.level_0,
  s.level_1,
  s.oner_label,
  s.oner_node,
  COUNT_BIG(*) AS total_rows
FROM (
SELECT
  CASE k.request WHEN 0 THEN r.oner_x0 WHEN 2 THEN r.oner_x2 END AS level_0,
  CASE k.request WHEN 1 THEN r.oner_x1 END AS level_1,
  k.request AS request,
  r.oner_node AS oner_node,
  r.oner_label AS oner_label
FROM (
SELECT
  (DATEDIFF(day, '0001-01-01', CAST(t.[joined] AS DATE)) % 7 + 1) AS oner_x0,
  DATEPART(hour, CAST(CAST(SWITCHOFFSET(t.[paid], '+00:00') AS DATETIME2) AS DATETIME2)) AS oner_x1,
  CAST(t.[active] AS INTEGER) AS oner_x2,
  CASE WHEN t.[active] = CAST(1 AS BIT) THEN 1 ELSE 0 END AS oner_node,
  (CAST(t.[y] AS NVARCHAR(4000)) + N'|') COLLATE Latin1_General_100_BIN2 AS oner_label
FROM shop.customers AS t
) AS r
CROSS JOIN (SELECT * FROM (VALUES
    (0),
    (1),
    (2)
  ) AS v (request)) AS k
) AS s
GROUP BY s.request, s.level_0, s.level_1, s.oner_label, s.oner_node;

-- A mean

SELECT @@TRANCOUNT;

SELECT TOP 0 *
FROM shop.customers AS t;

SELECT name, system_type_name FROM sys.dm_exec_describe_first_result_set(N'SELECT TOP 0 *
FROM shop.customers AS t', NULL, 0) ORDER BY column_ordinal;

SELECT TOP 63 oner_label, COUNT_BIG(*) AS oner_rows
  , MIN(oner_value) AS oner_low, MAX(oner_value) AS oner_high
FROM (
SELECT CASE WHEN t.[amount] IS NULL THEN NULL WHEN CAST(t.[amount] AS FLOAT) = 0 THEN 1 ELSE 0 END AS oner_label, CAST(t.[amount] AS FLOAT) AS oner_value
FROM shop.customers AS t
) AS r
GROUP BY oner_label;

SELECT TOP 1005
  s.level_0,
  s.oner_label,
  SUM(s.oner_amount) AS total_sum,
  SUM(s.oner_amount * s.oner_amount) AS total_squares,
  COUNT_BIG(*) AS total_rows
FROM (
SELECT
  r.oner_x0 AS level_0,
  r.oner_amount AS oner_amount,
  r.oner_label AS oner_label
FROM (
SELECT
  (CAST(t.[plan] AS NVARCHAR(4000)) + N'|') COLLATE Latin1_General_100_BIN2 AS oner_x0,
  CAST(CAST(t.[amount] AS FLOAT) AS FLOAT) - (2.6650272671503369e-02) AS oner_amount,
  0 AS oner_label
FROM shop.customers AS t
WHERE (NOT (t.[amount] IS NULL))
) AS r
) AS s
GROUP BY s.level_0, s.oner_label;

SELECT TOP 4
  s.oner_label,
  s.oner_node,
  SUM(s.oner_amount) AS total_sum,
  SUM(s.oner_amount * s.oner_amount) AS total_squares,
  SUM(ABS(s.oner_amount)) AS total_distance,
  COUNT_BIG(*) AS total_rows
FROM (
SELECT
  r.oner_amount AS oner_amount,
  r.oner_node AS oner_node,
  r.oner_label AS oner_label
FROM (
SELECT
  CAST(CAST(t.[amount] AS FLOAT) AS FLOAT) - (CASE WHEN t.[plan] IS NULL OR (CAST(t.[plan] AS NVARCHAR(4000)) + N'|') COLLATE Latin1_General_100_BIN2 IN (N'|', N'A|', N'a|', N'a |') THEN 8865.3352864e0 ELSE 8865.3352864e0 END) AS oner_amount,
  CASE WHEN t.[plan] IS NULL OR (CAST(t.[plan] AS NVARCHAR(4000)) + N'|') COLLATE Latin1_General_100_BIN2 IN (N'|', N'A|', N'a|', N'a |') THEN 1 ELSE 2 END - 1 AS oner_node,
  0 AS oner_label
FROM shop.customers AS t
WHERE (NOT (t.[amount] IS NULL))
) AS r
) AS s
GROUP BY s.oner_label, s.oner_node;

SELECT TOP 1000000 rule_number
  , COUNT_BIG(*) AS total_rows
FROM (
  SELECT
    CASE
      WHEN t.[plan] IS NULL OR (CAST(t.[plan] AS NVARCHAR(4000)) + N'|') COLLATE Latin1_General_100_BIN2 IN (N'|', N'A|', N'a|', N'a |') THEN 1
      ELSE 2
    END AS rule_number
  FROM shop.customers AS t
) AS scored
GROUP BY rule_number;

-- A holdout of counted rows

SELECT @@TRANCOUNT;

SELECT TOP 0 *
FROM shop.customers AS t
WHERE (visits > 0);

SELECT name, system_type_name FROM sys.dm_exec_describe_first_result_set(N'SELECT TOP 0 *
FROM shop.customers AS t
WHERE (visits > 0)', NULL, 0) ORDER BY column_ordinal;

SELECT
  COUNT_BIG(CASE WHEN CAST(t.[visits] AS FLOAT) BETWEEN 0 AND 1.0000000000000000e+15 AND CAST(t.[visits] AS FLOAT) = FLOOR(CAST(t.[visits] AS FLOAT)) THEN NULL ELSE 1 END) AS oner_1,
  SUM(CAST(t.[visits] AS FLOAT)) AS oner_2
FROM shop.customers AS t
WHERE (visits > 0);

SELECT TOP 1003 oner_label, SUM(oner_count) AS oner_rows
FROM (
SELECT (CAST(t.[y] AS NVARCHAR(4000)) + N'|') COLLATE Latin1_General_100_BIN2 AS oner_label, CAST(t.[visits] AS FLOAT) AS oner_count
FROM shop.customers AS t
WHERE (visits > 0)
  AND (COALESCE(CAST(t.[visits] AS FLOAT), 1) <> 0)
) AS r
GROUP BY oner_label;

SELECT TOP 6025
  s.level_0,
  s.oner_label,
  s.oner_fold,
  SUM(s.oner_count) AS total_rows
FROM (
SELECT
  r.oner_x0 AS level_0,
  r.oner_fold AS oner_fold,
  r.oner_piece_count AS oner_count,
  r.oner_label AS oner_label
FROM (
SELECT c.*, CASE WHEN c.oner_piece < 16 THEN CASE WHEN ((CAST(c.oner_turn AS BIGINT) * 3000) % 10000) < 3000 THEN 1 ELSE 0 END ELSE c.oner_piece - 16 END AS oner_fold
FROM (
SELECT b.*, DENSE_RANK() OVER (ORDER BY
  CASE WHEN b.oner_piece < 16 THEN 0 ELSE 1 END,
  CASE WHEN b.oner_label IS NULL THEN 1 ELSE 0 END, b.oner_label,
  b.oner_shuffled, b.oner_rank, b.oner_piece) AS oner_turn
FROM (
SELECT a.*, ((CAST((((207322366261019 + (CAST((CAST(a.oner_rank AS BIGINT) % 2147483647) AS BIGINT) * 48271)) + (CAST((CAST(a.oner_piece AS BIGINT) % 2147483647) AS BIGINT) * 39373)) % 2147483647) AS BIGINT) * ((((207322366261019 + (CAST((CAST(a.oner_rank AS BIGINT) % 2147483647) AS BIGINT) * 48271)) + (CAST((CAST(a.oner_piece AS BIGINT) % 2147483647) AS BIGINT) * 39373)) % 2147483647) + 1013904223)) % 2147483647) AS oner_shuffled
FROM (
SELECT z.*, p.piece AS oner_piece,
  CASE
    WHEN p.piece < z.oner_pieces THEN z.oner_size
    ELSE CASE
        WHEN p.share_end = 1048576 THEN z.oner_count - z.oner_pieces * z.oner_size
        ELSE FLOOR(((z.oner_count - z.oner_pieces * z.oner_size) * p.share_end + z.oner_offset) / 1048576)
      END
      - FLOOR(((z.oner_count - z.oner_pieces * z.oner_size) * p.share_start + z.oner_offset) / 1048576)
  END AS oner_piece_count
FROM (
SELECT y.*, FLOOR(y.oner_count / (y.oner_size * y.oner_size) + 0.5) AS oner_pieces
FROM (
SELECT w.*, CEILING(SQRT(w.oner_count / 16)) AS oner_size, (((CAST(((207323469776264 + (CAST((CAST(w.oner_rank AS BIGINT) % 2147483647) AS BIGINT) * 48271)) % 2147483647) AS BIGINT) * (((207323469776264 + (CAST((CAST(w.oner_rank AS BIGINT) % 2147483647) AS BIGINT) * 48271)) % 2147483647) + 1013904223)) % 2147483647) % 1048576) AS oner_offset
FROM (
SELECT
  CAST(t.[active] AS INTEGER) AS oner_x0,
ROW_NUMBER() OVER (ORDER BY CAST(t.[active] AS INTEGER), (CAST(t.[y] AS NVARCHAR(4000)) + N'|') COLLATE Latin1_General_100_BIN2, t.[visits]) AS oner_rank,
  CAST(t.[visits] AS FLOAT) AS oner_count,
  (CAST(t.[y] AS NVARCHAR(4000)) + N'|') COLLATE Latin1_General_100_BIN2 AS oner_label
FROM shop.customers AS t
WHERE (visits > 0)
  AND (COALESCE(CAST(t.[visits] AS FLOAT), 1) <> 0)
) AS w
) AS y
) AS z
CROSS JOIN (SELECT * FROM (VALUES
    (0, 0, 0),
    (1, 0, 0),
    (2, 0, 0),
    (3, 0, 0),
    (4, 0, 0),
    (5, 0, 0),
    (6, 0, 0),
    (7, 0, 0),
    (8, 0, 0),
    (9, 0, 0),
    (10, 0, 0),
    (11, 0, 0),
    (12, 0, 0),
    (13, 0, 0),
    (14, 0, 0),
    (15, 0, 0),
    (16, 0, 734003),
    (17, 734003, 1048576)
  ) AS v (piece, share_start, share_end)) AS p
) AS a
WHERE a.oner_piece_count > 0
) AS b
) AS c
) AS r
) AS s
GROUP BY s.level_0, s.oner_label, s.oner_fold;

-- The top rows

-- Scores: the rate of 'low' in 'y' from 'active', by oner_sql.
-- Training AUC 0.750 on 90 rows.
SELECT TOP (
  SELECT (COUNT_BIG(*) * 1 + 9) / 10
  FROM shop.customers AS t
)
  t.*,
  oner_rules.oner_answer_1 AS [prediction],
  oner_rules.oner_answer_2 AS [reason]
FROM shop.customers AS t
LEFT JOIN (
  -- Each rule's standing, from the highest rate or mean down, and its answers.
  SELECT * FROM (VALUES
    (1, 1, 0.47619047619e0, N'active = false or active is missing'),
    (2, 3, 0.0833333333333e0, N'active = true'),
    (3, 2, 0.266666666667e0, N'active is unseen')
  ) AS v (oner_leaf, oner_standing, oner_answer_1, oner_answer_2)
) AS oner_rules ON oner_rules.oner_leaf = CASE
      WHEN t.[active] = CAST(1 AS BIT) THEN 2
      WHEN t.[active] IS NULL OR t.[active] = CAST(0 AS BIT) THEN 1
      ELSE 3
    END
ORDER BY oner_rules.oner_standing, CASE WHEN t.[visits] IS NULL THEN 1 ELSE 0 END, t.[visits], oner_rules.oner_leaf;

-- Scores: the rate of 'low' in 'y' from 'active', by oner_sql.
-- Training AUC 0.750 on 90 rows.
SELECT TOP (
  SELECT (COUNT_BIG(*) * 1 + 9) / 10
  FROM shop.customers AS t
)
  t.[visits],
  oner_rules.oner_answer_1 AS [prediction],
  oner_rules.oner_answer_2 AS [reason]
FROM shop.customers AS t
LEFT JOIN (
  -- Each rule's standing, from the highest rate or mean down, and its answers.
  SELECT * FROM (VALUES
    (1, 1, 0.47619047619e0, N'active = false or active is missing'),
    (2, 3, 0.0833333333333e0, N'active = true'),
    (3, 2, 0.266666666667e0, N'active is unseen')
  ) AS v (oner_leaf, oner_standing, oner_answer_1, oner_answer_2)
) AS oner_rules ON oner_rules.oner_leaf = CASE
      WHEN t.[active] = CAST(1 AS BIT) THEN 2
      WHEN t.[active] IS NULL OR t.[active] = CAST(0 AS BIT) THEN 1
      ELSE 3
    END
ORDER BY oner_rules.oner_standing, CASE WHEN t.[visits] IS NULL THEN 1 ELSE 0 END, t.[visits], oner_rules.oner_leaf;

-- An audit to take away

-- Audit: the rate of 'low' in 'y' from 'active', by oner_sql.
-- Training AUC 0.750 on 90 rows.
-- One row per rule: its rows, share and rate now, beside those in training.
-- row_count counts all rows; rate is over the labelled ones.
WITH audit_rules AS (
  -- Each rule, and how it did in training.
  SELECT * FROM (VALUES
    (1, N'active = false or active is missing', 0.47619047619e0, 42, 0.466666666667e0, 0.47619047619e0),
    (2, N'active = true', 0.0833333333333e0, 48, 0.533333333333e0, 0.0833333333333e0),
    (3, N'active is unseen', 0.266666666667e0, 0, 0e0, NULL)
  ) AS v (rule_number, rule_condition, prediction, training_rows, training_share, training_rate)
),
audit_rows AS (
  -- The rule that each row falls under now.
  SELECT
    CASE
      WHEN t.[active] = CAST(1 AS BIT) THEN 2
      WHEN t.[active] IS NULL OR t.[active] = CAST(0 AS BIT) THEN 1
      ELSE 3
    END AS rule_number,
    (CAST(t.[y] AS NVARCHAR(4000)) + N'|') COLLATE Latin1_General_100_BIN2 AS actual_class,
    CAST(CAST(SWITCHOFFSET(t.[paid], '+00:00') AS DATETIME2) AS DATE) AS audit_segment,
    DATEDIFF(day, CAST('1970-01-01' AS DATE), CAST(CAST(SWITCHOFFSET(t.[paid], '+00:00') AS DATETIME2) AS DATE)) AS segment_key
  FROM shop.customers AS t
),
audit_counts AS (
  SELECT
    rule_number, actual_class, audit_segment, segment_key,
    COUNT_BIG(*) AS total_rows,
    COUNT_BIG(*) AS total_weight
  FROM audit_rows
  GROUP BY rule_number, actual_class, audit_segment, segment_key
),
audited AS (
  -- The outer join keeps the rules that match no rows.
  SELECT
    s.audit_segment AS segment,
    s.segment_key AS segment_key,
    MAX(s.rows_in_segment) AS segment_rows,
    r.rule_number AS rule_number,
    SUM(CASE WHEN c.actual_class IS NOT NULL THEN c.total_rows ELSE 0 END) AS labelled,
    CAST(1 AS FLOAT) * SUM(CASE WHEN c.actual_class IS NOT NULL THEN c.total_weight ELSE 0 END) AS labelled_weight,
    SUM(CASE WHEN c.actual_class = N'low|' THEN c.total_rows ELSE 0 END) AS correct,
    CAST(1 AS FLOAT) * SUM(CASE WHEN c.actual_class = N'low|' THEN c.total_weight ELSE 0 END) AS hits,
    SUM(COALESCE(c.total_rows, 0)) AS row_count
  FROM audit_rules AS r
  CROSS JOIN (
    SELECT audit_segment, segment_key, SUM(total_rows) AS rows_in_segment
    FROM audit_counts
    GROUP BY audit_segment, segment_key
  ) AS s
  LEFT JOIN audit_counts AS c ON c.rule_number = r.rule_number
    AND ((c.segment_key = s.segment_key AND c.audit_segment = s.audit_segment)
      OR (c.segment_key IS NULL AND s.segment_key IS NULL))
  GROUP BY s.audit_segment, s.segment_key, r.rule_number
)
SELECT
  a.segment AS segment,
  r.rule_number AS rule_number,
  r.rule_condition AS rule_condition,
  r.prediction AS prediction,
  a.row_count AS row_count,
  CAST(1 AS FLOAT) * a.row_count / NULLIF(a.segment_rows, 0) AS row_share,
  a.labelled AS labelled,
  a.hits / NULLIF(a.labelled_weight, 0) AS rate,
  r.training_rows AS training_rows,
  r.training_share AS training_share,
  r.training_rate AS training_rate
FROM audited AS a
JOIN audit_rules AS r ON r.rule_number = a.rule_number
ORDER BY a.segment, a.segment_key, r.rule_number;

-- A scorecard: its last step, and its count by score

SELECT
  SUM(t.loss) AS oner_1,
  SUM(t.residual) AS oner_2,
  SUM(t.residual * t.code_0) AS oner_3,
  SUM(t.residual * t.code_1) AS oner_4,
  SUM(t.curvature) AS oner_5,
  SUM(t.curvature * t.code_0) AS oner_6,
  SUM(t.curvature * t.code_1) AS oner_7,
  SUM(t.curvature * t.code_0 * t.code_0) AS oner_8,
  SUM(t.curvature * t.code_0 * t.code_1) AS oner_9,
  SUM(t.curvature * t.code_1 * t.code_1) AS oner_10
FROM (SELECT
  q.code_0 AS code_0,
  q.code_1 AS code_1,
  q.pattern_total * LN(1 + 1 / q.odds) + (q.pattern_weight - q.pattern_total) * LN(1 + q.odds) AS loss,
  q.pattern_total - q.pattern_weight * q.odds / (1 + q.odds) AS residual,
  q.pattern_weight / (2 + q.odds + 1 / q.odds) AS curvature
FROM (
SELECT
  CAST(p.code_0 AS FLOAT) AS code_0,
  CAST(p.code_1 AS FLOAT) AS code_1,
  EXP((-5.947e-01 + (CAST(p.code_0 AS FLOAT) * 2.385e-09)) + (CAST(p.code_1 AS FLOAT) * 1.828e-09)) AS odds,
  p.pattern_weight AS pattern_weight, p.pattern_total AS pattern_total, p.pattern_squares AS pattern_squares
FROM (SELECT
  r.oner_x0 AS code_0,
  r.oner_x1 AS code_1,
  SUM(CASE WHEN r.oner_label = N'top|' THEN 1e0 ELSE 1e0 END) AS pattern_weight,
  SUM(CASE WHEN r.oner_label = N'top|' THEN 1e0 ELSE 1e0 END * CASE WHEN r.oner_label = N'top|' THEN 1 ELSE 0 END) AS pattern_total,
  SUM(CASE WHEN r.oner_label = N'top|' THEN 1e0 ELSE 1e0 END * CASE WHEN r.oner_label = N'top|' THEN 1 ELSE 0 END * CASE WHEN r.oner_label = N'top|' THEN 1 ELSE 0 END) AS pattern_squares
FROM (
SELECT
  CASE WHEN t.[amount] IS NULL THEN -4857105 WHEN t.[amount] <= 18e0 THEN -1000000000 WHEN t.[amount] <= 510e0 THEN -54039856 WHEN t.[amount] <= 13700e0 THEN 552050991 ELSE 907382138 END AS oner_x0,
  CASE WHEN t.[active] IS NULL THEN -6311004 WHEN t.[active] = CAST(0 AS BIT) THEN -1000000000 WHEN t.[active] = CAST(1 AS BIT) THEN 511387892 ELSE 0 END AS oner_x1,
  (CAST(t.[y] AS NVARCHAR(4000)) + N'|') COLLATE Latin1_General_100_BIN2 AS oner_label
FROM shop.customers AS t
) AS r
GROUP BY r.oner_x0, r.oner_x1) AS p

) AS q) AS t;

SELECT
  SUM(t.loss) AS oner_1,
  SUM(t.residual) AS oner_2,
  SUM(t.residual * t.code_0) AS oner_3,
  SUM(t.residual * t.code_1) AS oner_4,
  SUM(t.curvature) AS oner_5,
  SUM(t.curvature * t.code_0) AS oner_6,
  SUM(t.curvature * t.code_1) AS oner_7,
  SUM(t.curvature * t.code_0 * t.code_0) AS oner_8,
  SUM(t.curvature * t.code_0 * t.code_1) AS oner_9,
  SUM(t.curvature * t.code_1 * t.code_1) AS oner_10
FROM (SELECT
  q.code_0 AS code_0,
  q.code_1 AS code_1,
  q.pattern_total * LN(1 + 1 / q.odds) + (q.pattern_weight - q.pattern_total) * LN(1 + q.odds) AS loss,
  q.pattern_total - q.pattern_weight * q.odds / (1 + q.odds) AS residual,
  q.pattern_weight / (2 + q.odds + 1 / q.odds) AS curvature
FROM (
SELECT
  CAST(p.code_0 AS FLOAT) AS code_0,
  CAST(p.code_1 AS FLOAT) AS code_1,
  EXP((-6.144e-01 + (CAST(p.code_0 AS FLOAT) * 2.837e-09)) + (CAST(p.code_1 AS FLOAT) * 1.701e-09)) AS odds,
  p.pattern_weight AS pattern_weight, p.pattern_total AS pattern_total, p.pattern_squares AS pattern_squares
FROM (SELECT
  r.oner_x0 AS code_0,
  r.oner_x1 AS code_1,
  SUM(CASE WHEN r.oner_label = N'top|' THEN 1e0 ELSE 1e0 END) AS pattern_weight,
  SUM(CASE WHEN r.oner_label = N'top|' THEN 1e0 ELSE 1e0 END * CASE WHEN r.oner_label = N'top|' THEN 1 ELSE 0 END) AS pattern_total,
  SUM(CASE WHEN r.oner_label = N'top|' THEN 1e0 ELSE 1e0 END * CASE WHEN r.oner_label = N'top|' THEN 1 ELSE 0 END * CASE WHEN r.oner_label = N'top|' THEN 1 ELSE 0 END) AS pattern_squares
FROM (
SELECT
  CASE WHEN t.[amount] IS NULL THEN -4857105 WHEN t.[amount] <= 18e0 THEN -1000000000 WHEN t.[amount] <= 510e0 THEN -54039856 WHEN t.[amount] <= 13700e0 THEN 552050991 ELSE 907382138 END AS oner_x0,
  CASE WHEN t.[active] IS NULL THEN -6311004 WHEN t.[active] = CAST(0 AS BIT) THEN -1000000000 WHEN t.[active] = CAST(1 AS BIT) THEN 511387892 ELSE 0 END AS oner_x1,
  (CAST(t.[y] AS NVARCHAR(4000)) + N'|') COLLATE Latin1_General_100_BIN2 AS oner_label
FROM shop.customers AS t
) AS r
GROUP BY r.oner_x0, r.oner_x1) AS p

) AS q) AS t;

SELECT TOP 58
  s.level_0,
  s.oner_label,
  COUNT_BIG(*) AS total_rows
FROM (
SELECT
  r.oner_x0 AS level_0,
  r.oner_label AS oner_label
FROM (
SELECT
  ((CASE WHEN t.[amount] IS NULL THEN 83 WHEN t.[amount] <= 18e0 THEN 0 WHEN t.[amount] <= 510e0 THEN 79 WHEN t.[amount] <= 13700e0 THEN 130 ELSE 160 END + CASE WHEN t.[active] IS NULL THEN 49 WHEN t.[active] = CAST(0 AS BIT) THEN 0 ELSE 74 END)) AS oner_x0,
  (CAST(t.[y] AS NVARCHAR(4000)) + N'|') COLLATE Latin1_General_100_BIN2 AS oner_label
FROM shop.customers AS t
) AS r
) AS s
GROUP BY s.level_0, s.oner_label;

-- Its call list

-- Scores: the rate of 'top' in 'y' from 'amount', 'active', by oner_sql.
-- Training AUC 0.933 on 90 rows.
SELECT TOP 5
  t.*,
  (1 / (1 + POWER(2e0, CAST(-151 + (oner__line_1.oner_units + oner__line_2.oner_units) AS FLOAT) / -20e0))) AS [prediction],
  -151 + (oner__line_1.oner_units + oner__line_2.oner_units) AS [points],
  oner__reason_1.oner_condition AS [reason_1],
  oner__reason_2.oner_condition AS [reason_2],
  NULLIF(N'', N'') AS [reason_3]
FROM shop.customers AS t
LEFT JOIN (
  SELECT * FROM (VALUES
    (1, 0, 0),
    (2, 79, 4),
    (3, 130, 6),
    (4, 160, 7),
    (5, 83, 5)
  ) AS v (oner_key, oner_units, oner_rank)
) AS oner__line_1 ON oner__line_1.oner_key = CASE
    WHEN t.[amount] IS NULL THEN 5
    WHEN t.[amount] <= 18e0 THEN 1
    WHEN t.[amount] <= 510e0 THEN 2
    WHEN t.[amount] <= 13700e0 THEN 3
    ELSE 4
  END
LEFT JOIN (
  SELECT * FROM (VALUES
    (1, 0, 0),
    (2, 74, 3),
    (3, 49, 2),
    (4, 49, 1)
  ) AS v (oner_key, oner_units, oner_rank)
) AS oner__line_2 ON oner__line_2.oner_key = CASE
    WHEN t.[active] IS NULL THEN 3
    WHEN t.[active] = CAST(0 AS BIT) THEN 1
    WHEN t.[active] = CAST(1 AS BIT) THEN 2
    ELSE 4
  END
LEFT JOIN (
  SELECT * FROM (VALUES
    (1, N'active is unseen'),
    (2, N'active is missing'),
    (3, N'active = true'),
    (4, N'18 < amount <= 510'),
    (5, N'amount is missing'),
    (6, N'510 < amount <= 13700'),
    (7, N'amount > 13700')
  ) AS v (oner_key, oner_condition)
) AS oner__reason_1 ON oner__reason_1.oner_key = GREATEST(oner__line_1.oner_rank, oner__line_2.oner_rank, 0)
LEFT JOIN (
  SELECT * FROM (VALUES
    (1, N'active is unseen'),
    (2, N'active is missing'),
    (3, N'active = true'),
    (4, N'18 < amount <= 510'),
    (5, N'amount is missing'),
    (6, N'510 < amount <= 13700'),
    (7, N'amount > 13700')
  ) AS v (oner_key, oner_condition)
) AS oner__reason_2 ON oner__reason_2.oner_key = GREATEST(CASE WHEN oner__line_1.oner_rank < oner__reason_1.oner_key THEN oner__line_1.oner_rank ELSE 0 END, CASE WHEN oner__line_2.oner_rank < oner__reason_1.oner_key THEN oner__line_2.oner_rank ELSE 0 END, 0)
ORDER BY CASE WHEN CASE WHEN CAST(t.[price] AS FLOAT) IS NULL THEN NULL ELSE (1 / (1 + POWER(2e0, CAST(-151 + (oner__line_1.oner_units + oner__line_2.oner_units) AS FLOAT) / -20e0))) * CAST(t.[price] AS FLOAT) END IS NULL THEN 1 ELSE 0 END, -CASE WHEN CAST(t.[price] AS FLOAT) IS NULL THEN NULL ELSE (1 / (1 + POWER(2e0, CAST(-151 + (oner__line_1.oner_units + oner__line_2.oner_units) AS FLOAT) / -20e0))) * CAST(t.[price] AS FLOAT) END, CASE WHEN t.[visits] IS NULL THEN 1 ELSE 0 END, t.[visits];

-- Its audit

-- Audit: the rate of 'top' in 'y' from 'amount', 'active', by oner_sql.
-- Training AUC 0.933 on 90 rows.
-- One row per line and band of scores: its rows, share and rate now, beside those in training.
-- row_count counts all rows; rate is over the labelled ones.
WITH audit_rules AS (
  -- Each line and each band of scores, and how it did in training.
  SELECT * FROM (VALUES
    (10, N'score <= -72', 0.0434782608696e0, 0, NULL, NULL, 46, 0.511111111111e0, 0.0434782608696e0),
    (11, N'score > -72', 0.681818181818e0, 0, NULL, NULL, 44, 0.488888888889e0, 0.681818181818e0),
    (1, N'amount <= 18', 0e0, 1, N'amount', 0, 28, 0.311111111111e0, 0e0),
    (2, N'18 < amount <= 510', 0.323529411765e0, 1, N'amount', 79, 34, 0.377777777778e0, 0.323529411765e0),
    (3, N'510 < amount <= 13700', 0.722222222222e0, 1, N'amount', 130, 18, 0.2e0, 0.722222222222e0),
    (4, N'amount > 13700', 1e0, 1, N'amount', 160, 7, 0.0777777777778e0, 1e0),
    (5, N'amount is missing', 0.333333333333e0, 1, N'amount', 83, 3, 0.0333333333333e0, 0.333333333333e0),
    (6, N'active = false', 0.0512820512821e0, 2, N'active', 0, 39, 0.433333333333e0, 0.0512820512821e0),
    (7, N'active = true', 0.604166666667e0, 2, N'active', 74, 48, 0.533333333333e0, 0.604166666667e0),
    (8, N'active is missing', 0.333333333333e0, 2, N'active', 49, 3, 0.0333333333333e0, 0.333333333333e0),
    (9, N'active is unseen', 0.355555555556e0, 2, N'active', 49, 0, 0e0, NULL)
  ) AS v (rule_number, rule_condition, prediction, part, feature, points, training_rows, training_share, training_rate)
),
audit_lines AS (
  -- The line that each row falls under now, in each column.
  SELECT
    CASE
      WHEN t.[amount] IS NULL THEN 5
      WHEN t.[amount] <= 18e0 THEN 1
      WHEN t.[amount] <= 510e0 THEN 2
      WHEN t.[amount] <= 13700e0 THEN 3
      ELSE 4
    END AS line_1,
    CASE
      WHEN t.[active] IS NULL THEN 8
      WHEN t.[active] = CAST(0 AS BIT) THEN 6
      WHEN t.[active] = CAST(1 AS BIT) THEN 7
      ELSE 9
    END AS line_2,
    (CAST(t.[y] AS NVARCHAR(4000)) + N'|') COLLATE Latin1_General_100_BIN2 AS actual_class
  FROM shop.customers AS t
),
audit_rows AS (
  -- Each row with its total of points, and again with each of its lines.
  SELECT k.part AS part, CASE k.part WHEN 0 THEN (CASE l.line_1 WHEN 1 THEN 0 WHEN 2 THEN 79 WHEN 3 THEN 130 WHEN 4 THEN 160 WHEN 5 THEN 83 END + CASE l.line_2 WHEN 6 THEN 0 WHEN 7 THEN 74 WHEN 8 THEN 49 WHEN 9 THEN 49 END) WHEN 1 THEN l.line_1 WHEN 2 THEN l.line_2 END AS part_key, l.*
  FROM audit_lines AS l
  CROSS JOIN (SELECT * FROM (VALUES
    (0),
    (1),
    (2)
  ) AS v (part)) AS k
),
audit_keys AS (
  SELECT
    part, part_key, actual_class,
    COUNT_BIG(*) AS total_rows,
    COUNT_BIG(*) AS total_weight
  FROM audit_rows
  GROUP BY part, part_key, actual_class
),
audit_counts AS (
  SELECT CASE WHEN c.part = 0 THEN CASE
      WHEN (-151 + c.part_key) <= -72 THEN 10
      ELSE 11
    END ELSE c.part_key END AS rule_number, c.*
  FROM audit_keys AS c
),
audited AS (
  -- The outer join keeps the rules that match no rows.
  SELECT
    r.rule_number AS rule_number,
    SUM(CASE WHEN c.actual_class IS NOT NULL THEN c.total_rows ELSE 0 END) AS labelled,
    CAST(1 AS FLOAT) * SUM(CASE WHEN c.actual_class IS NOT NULL THEN c.total_weight ELSE 0 END) AS labelled_weight,
    SUM(CASE WHEN c.actual_class = N'top|' THEN c.total_rows ELSE 0 END) AS correct,
    CAST(1 AS FLOAT) * SUM(CASE WHEN c.actual_class = N'top|' THEN c.total_weight ELSE 0 END) AS hits,
    SUM(COALESCE(c.total_rows, 0)) AS row_count
  FROM audit_rules AS r
  LEFT JOIN audit_counts AS c ON c.rule_number = r.rule_number
  GROUP BY r.rule_number
)
SELECT
  r.rule_number AS rule_number,
  r.rule_condition AS rule_condition,
  r.feature AS feature,
  r.points AS points,
  r.prediction AS prediction,
  a.row_count AS row_count,
  CAST(1 AS FLOAT) * 3 * a.row_count / NULLIF(SUM(a.row_count) OVER (), 0) AS row_share,
  a.labelled AS labelled,
  a.hits / NULLIF(a.labelled_weight, 0) AS rate,
  r.training_rows AS training_rows,
  r.training_share AS training_share,
  r.training_rate AS training_rate
FROM audited AS a
JOIN audit_rules AS r ON r.rule_number = a.rule_number
ORDER BY r.rule_number;

-- An audit

SELECT @@TRANCOUNT;

SELECT TOP 0 *
FROM shop.customers AS t;

SELECT name, system_type_name FROM sys.dm_exec_describe_first_result_set(N'SELECT TOP 0 *
FROM shop.customers AS t', NULL, 0) ORDER BY column_ordinal;

SELECT TOP 1000000 rule_number, actual_class, segment_key
  , COUNT_BIG(*) AS total_rows
  , COUNT_BIG(*) AS total_weight
FROM (
  SELECT
    CASE
      WHEN t.[active] IS NULL THEN 3
      WHEN t.[active] = CAST(0 AS BIT) THEN 1
      WHEN t.[active] = CAST(1 AS BIT) THEN 2
      ELSE 4
    END AS rule_number,
    (CAST(t.[y] AS NVARCHAR(4000)) + N'|') COLLATE Latin1_General_100_BIN2 AS actual_class,
    DATEDIFF(day, CAST('1970-01-01' AS DATE), DATEADD(day, -(DATEDIFF(day, '0001-01-01', CAST(t.[joined] AS DATE)) % 7), CAST(t.[joined] AS DATE))) AS segment_key
  FROM shop.customers AS t
) AS scored
GROUP BY rule_number, actual_class, segment_key;

-- A new table of scores

SELECT @@TRANCOUNT;

SELECT TOP 0 *
FROM shop.customers AS t;

SELECT name, system_type_name FROM sys.dm_exec_describe_first_result_set(N'SELECT TOP 0 *
FROM shop.customers AS t', NULL, 0) ORDER BY column_ordinal;

SELECT @@TRANCOUNT;

SELECT TOP 0 *
FROM (SELECT
  t.[plan],
  CASE
    WHEN t.[active] IS NULL THEN N'low'
    WHEN t.[active] = CAST(0 AS BIT) THEN N'low'
    WHEN t.[active] = CAST(1 AS BIT) THEN N'top'
    ELSE N'mid'
  END AS [prediction]
FROM shop.customers AS t) AS t;

SELECT name, system_type_name FROM sys.dm_exec_describe_first_result_set(N'SELECT TOP 0 *
FROM (SELECT
  t.[plan],
  CASE
    WHEN t.[active] IS NULL THEN N''low''
    WHEN t.[active] = CAST(0 AS BIT) THEN N''low''
    WHEN t.[active] = CAST(1 AS BIT) THEN N''top''
    ELSE N''mid''
  END AS [prediction]
FROM shop.customers AS t) AS t', NULL, 0) ORDER BY column_ordinal;

SELECT @@TRANCOUNT;

SELECT scored.* INTO shop.scores FROM (SELECT
  t.[plan],
  CASE
    WHEN t.[active] IS NULL THEN N'low'
    WHEN t.[active] = CAST(0 AS BIT) THEN N'low'
    WHEN t.[active] = CAST(1 AS BIT) THEN N'top'
    ELSE N'mid'
  END AS [prediction]
FROM shop.customers AS t) AS scored CROSS JOIN (SELECT 1 AS one) AS joined;

-- The same columns again

SELECT @@TRANCOUNT;

SELECT TOP 0 *
FROM shop.customers AS t;

SELECT name, system_type_name FROM sys.dm_exec_describe_first_result_set(N'SELECT TOP 0 *
FROM shop.customers AS t', NULL, 0) ORDER BY column_ordinal;

SELECT @@TRANCOUNT;

SELECT TOP 0 *
FROM (SELECT
  t.[plan],
  CASE
    WHEN t.[active] IS NULL THEN N'low'
    WHEN t.[active] = CAST(0 AS BIT) THEN N'low'
    WHEN t.[active] = CAST(1 AS BIT) THEN N'top'
    ELSE N'mid'
  END AS [prediction]
FROM shop.customers AS t) AS t;

SELECT name, system_type_name FROM sys.dm_exec_describe_first_result_set(N'SELECT TOP 0 *
FROM (SELECT
  t.[plan],
  CASE
    WHEN t.[active] IS NULL THEN N''low''
    WHEN t.[active] = CAST(0 AS BIT) THEN N''low''
    WHEN t.[active] = CAST(1 AS BIT) THEN N''top''
    ELSE N''mid''
  END AS [prediction]
FROM shop.customers AS t) AS t', NULL, 0) ORDER BY column_ordinal;

SELECT @@TRANCOUNT;

SELECT CASE o.type WHEN 'V' THEN N'CREATE VIEW AS ' + COALESCE(m.definition, N'') WHEN 'SN' THEN N'CREATE VIEW AS SELECT * FROM ' + s.base_object_name ELSE N'CREATE TABLE' END FROM sys.objects AS o LEFT JOIN sys.sql_modules AS m ON m.object_id = o.object_id LEFT JOIN sys.synonyms AS s ON s.object_id = o.object_id WHERE o.object_id = OBJECT_ID(N'shop.scores');

SELECT @@TRANCOUNT;

SELECT TOP 0 *
FROM shop.scores AS t;

SELECT name, system_type_name FROM sys.dm_exec_describe_first_result_set(N'SELECT TOP 0 *
FROM shop.scores AS t', NULL, 0) ORDER BY column_ordinal;

SELECT @@TRANCOUNT;

SELECT CASE o.type WHEN 'V' THEN N'CREATE VIEW AS ' + COALESCE(m.definition, N'') WHEN 'SN' THEN N'CREATE VIEW AS SELECT * FROM ' + s.base_object_name ELSE N'CREATE TABLE' END FROM sys.objects AS o LEFT JOIN sys.sql_modules AS m ON m.object_id = o.object_id LEFT JOIN sys.synonyms AS s ON s.object_id = o.object_id WHERE o.object_id = OBJECT_ID(N'shop.customers');

SELECT @@TRANCOUNT;

SELECT N'the trigger ' + name, 0 FROM sys.triggers WHERE parent_class = 1 AND parent_id = OBJECT_ID(N'shop.scores')
UNION ALL
SELECT N'the foreign key ' + name, 0 FROM sys.foreign_keys WHERE referenced_object_id = OBJECT_ID(N'shop.scores')
UNION ALL
SELECT N'a security policy', 1 FROM sys.security_predicates WHERE target_object_id = OBJECT_ID(N'shop.scores')
UNION ALL
SELECT N'a mask on ' + name, 1 FROM sys.masked_columns WHERE object_id = OBJECT_ID(N'shop.scores');

SELECT @@TRANCOUNT;

SELECT scored.* INTO shop.oner_sql_random FROM (SELECT
  t.[plan],
  CASE
    WHEN t.[active] IS NULL THEN N'low'
    WHEN t.[active] = CAST(0 AS BIT) THEN N'low'
    WHEN t.[active] = CAST(1 AS BIT) THEN N'top'
    ELSE N'mid'
  END AS [prediction]
FROM shop.customers AS t) AS scored CROSS JOIN (SELECT 1 AS one) AS joined;

SELECT TOP 0 *
FROM shop.oner_sql_random AS t;

SELECT name, system_type_name FROM sys.dm_exec_describe_first_result_set(N'SELECT TOP 0 *
FROM shop.oner_sql_random AS t', NULL, 0) ORDER BY column_ordinal;

SELECT TOP 0 *
FROM shop.scores AS t;

SELECT name, system_type_name FROM sys.dm_exec_describe_first_result_set(N'SELECT TOP 0 *
FROM shop.scores AS t', NULL, 0) ORDER BY column_ordinal;

TRUNCATE TABLE shop.scores;

INSERT INTO shop.scores SELECT * FROM shop.oner_sql_random;

DROP TABLE IF EXISTS shop.oner_sql_random;

-- Other columns

SELECT @@TRANCOUNT;

SELECT TOP 0 *
FROM shop.customers AS t;

SELECT name, system_type_name FROM sys.dm_exec_describe_first_result_set(N'SELECT TOP 0 *
FROM shop.customers AS t', NULL, 0) ORDER BY column_ordinal;

SELECT @@TRANCOUNT;

SELECT TOP 0 *
FROM (SELECT
  t.[plan],
  CASE
    WHEN t.[active] IS NULL THEN N'low'
    WHEN t.[active] = CAST(0 AS BIT) THEN N'low'
    WHEN t.[active] = CAST(1 AS BIT) THEN N'top'
    ELSE N'mid'
  END AS [prediction],
  CASE
    WHEN t.[active] IS NULL THEN 3
    WHEN t.[active] = CAST(0 AS BIT) THEN 1
    WHEN t.[active] = CAST(1 AS BIT) THEN 2
    ELSE 4
  END AS [rule]
FROM shop.customers AS t) AS t;

SELECT name, system_type_name FROM sys.dm_exec_describe_first_result_set(N'SELECT TOP 0 *
FROM (SELECT
  t.[plan],
  CASE
    WHEN t.[active] IS NULL THEN N''low''
    WHEN t.[active] = CAST(0 AS BIT) THEN N''low''
    WHEN t.[active] = CAST(1 AS BIT) THEN N''top''
    ELSE N''mid''
  END AS [prediction],
  CASE
    WHEN t.[active] IS NULL THEN 3
    WHEN t.[active] = CAST(0 AS BIT) THEN 1
    WHEN t.[active] = CAST(1 AS BIT) THEN 2
    ELSE 4
  END AS [rule]
FROM shop.customers AS t) AS t', NULL, 0) ORDER BY column_ordinal;

SELECT @@TRANCOUNT;

SELECT CASE o.type WHEN 'V' THEN N'CREATE VIEW AS ' + COALESCE(m.definition, N'') WHEN 'SN' THEN N'CREATE VIEW AS SELECT * FROM ' + s.base_object_name ELSE N'CREATE TABLE' END FROM sys.objects AS o LEFT JOIN sys.sql_modules AS m ON m.object_id = o.object_id LEFT JOIN sys.synonyms AS s ON s.object_id = o.object_id WHERE o.object_id = OBJECT_ID(N'shop.scores');

SELECT @@TRANCOUNT;

SELECT TOP 0 *
FROM shop.scores AS t;

SELECT name, system_type_name FROM sys.dm_exec_describe_first_result_set(N'SELECT TOP 0 *
FROM shop.scores AS t', NULL, 0) ORDER BY column_ordinal;

SELECT @@TRANCOUNT;

SELECT CASE o.type WHEN 'V' THEN N'CREATE VIEW AS ' + COALESCE(m.definition, N'') WHEN 'SN' THEN N'CREATE VIEW AS SELECT * FROM ' + s.base_object_name ELSE N'CREATE TABLE' END FROM sys.objects AS o LEFT JOIN sys.sql_modules AS m ON m.object_id = o.object_id LEFT JOIN sys.synonyms AS s ON s.object_id = o.object_id WHERE o.object_id = OBJECT_ID(N'shop.customers');

SELECT @@TRANCOUNT;

SELECT N'the trigger ' + name, 0 FROM sys.triggers WHERE parent_class = 1 AND parent_id = OBJECT_ID(N'shop.scores')
UNION ALL
SELECT N'the foreign key ' + name, 0 FROM sys.foreign_keys WHERE referenced_object_id = OBJECT_ID(N'shop.scores')
UNION ALL
SELECT N'a security policy', 1 FROM sys.security_predicates WHERE target_object_id = OBJECT_ID(N'shop.scores')
UNION ALL
SELECT N'a mask on ' + name, 1 FROM sys.masked_columns WHERE object_id = OBJECT_ID(N'shop.scores');

SELECT @@TRANCOUNT;

SELECT scored.* INTO shop.oner_sql_random FROM (SELECT
  t.[plan],
  CASE
    WHEN t.[active] IS NULL THEN N'low'
    WHEN t.[active] = CAST(0 AS BIT) THEN N'low'
    WHEN t.[active] = CAST(1 AS BIT) THEN N'top'
    ELSE N'mid'
  END AS [prediction],
  CASE
    WHEN t.[active] IS NULL THEN 3
    WHEN t.[active] = CAST(0 AS BIT) THEN 1
    WHEN t.[active] = CAST(1 AS BIT) THEN 2
    ELSE 4
  END AS [rule]
FROM shop.customers AS t) AS scored CROSS JOIN (SELECT 1 AS one) AS joined;

SELECT TOP 0 *
FROM shop.oner_sql_random AS t;

SELECT name, system_type_name FROM sys.dm_exec_describe_first_result_set(N'SELECT TOP 0 *
FROM shop.oner_sql_random AS t', NULL, 0) ORDER BY column_ordinal;

SELECT TOP 0 *
FROM shop.scores AS t;

SELECT name, system_type_name FROM sys.dm_exec_describe_first_result_set(N'SELECT TOP 0 *
FROM shop.scores AS t', NULL, 0) ORDER BY column_ordinal;

DROP TABLE IF EXISTS shop.scores;

SELECT scored.* INTO shop.scores FROM (SELECT * FROM shop.oner_sql_random) AS scored CROSS JOIN (SELECT 1 AS one) AS joined;

DROP TABLE IF EXISTS shop.oner_sql_random;

-- A view made by score

SELECT @@TRANCOUNT;

SELECT TOP 0 *
FROM shop.customers AS t;

SELECT name, system_type_name FROM sys.dm_exec_describe_first_result_set(N'SELECT TOP 0 *
FROM shop.customers AS t', NULL, 0) ORDER BY column_ordinal;

SELECT @@TRANCOUNT;

SELECT TOP 0 *
FROM (SELECT
  t.[plan],
  CASE
    WHEN t.[active] IS NULL THEN N'low'
    WHEN t.[active] = CAST(0 AS BIT) THEN N'low'
    WHEN t.[active] = CAST(1 AS BIT) THEN N'top'
    ELSE N'mid'
  END AS [prediction]
FROM shop.customers AS t) AS t;

SELECT name, system_type_name FROM sys.dm_exec_describe_first_result_set(N'SELECT TOP 0 *
FROM (SELECT
  t.[plan],
  CASE
    WHEN t.[active] IS NULL THEN N''low''
    WHEN t.[active] = CAST(0 AS BIT) THEN N''low''
    WHEN t.[active] = CAST(1 AS BIT) THEN N''top''
    ELSE N''mid''
  END AS [prediction]
FROM shop.customers AS t) AS t', NULL, 0) ORDER BY column_ordinal;

SELECT @@TRANCOUNT;

SELECT DB_NAME(), SCHEMA_NAME();

SELECT @@TRANCOUNT;

CREATE VIEW shop.listed AS
SELECT
  t.[plan] AS [plan],
  t.[prediction] AS [prediction]
FROM (SELECT
  t.[plan],
  CASE
    WHEN t.[active] IS NULL THEN N'low'
    WHEN t.[active] = CAST(0 AS BIT) THEN N'low'
    WHEN t.[active] = CAST(1 AS BIT) THEN N'top'
    ELSE N'mid'
  END AS [prediction]
FROM shop.customers AS t) AS t;

-- A view

-- Scores: 'y' from 'active', by oner_sql.
-- Training accuracy 54.4% (49 of 90 rows); baseline 37.8%.
CREATE OR ALTER VIEW v AS
SELECT
  CASE
    WHEN t.[active] IS NULL THEN N'low'
    WHEN t.[active] = CAST(0 AS BIT) THEN N'low'
    WHEN t.[active] = CAST(1 AS BIT) THEN N'top'
    ELSE N'mid'
  END AS [prediction],
  CASE
    WHEN t.[active] IS NULL THEN 0.3333333333e0
    WHEN t.[active] = CAST(0 AS BIT) THEN 0.4871794872e0
    WHEN t.[active] = CAST(1 AS BIT) THEN 0.0833333333e0
    ELSE 0.2666666667e0
  END AS [probability_low],
  CASE
    WHEN t.[active] IS NULL THEN 0.3333333333e0
    WHEN t.[active] = CAST(0 AS BIT) THEN 0.4615384615e0
    WHEN t.[active] = CAST(1 AS BIT) THEN 0.3125e0
    ELSE 0.3777777778e0
  END AS [probability_mid],
  CASE
    WHEN t.[active] IS NULL THEN 0.3333333333e0
    WHEN t.[active] = CAST(0 AS BIT) THEN 0.0512820513e0
    WHEN t.[active] = CAST(1 AS BIT) THEN 0.6041666667e0
    ELSE 0.3555555556e0
  END AS [probability_top],
  t.*
FROM shop.customers AS t;

-- Rules on each kind

SELECT CASE
  WHEN [amount] IS NULL THEN N'low'
  WHEN [amount] <= 77.4e0 THEN N'low'
  ELSE N'top'
END AS y FROM t;

SELECT CASE
  WHEN [visits] IS NULL THEN N'low'
  WHEN [visits] <= 17 THEN N'low'
  ELSE N'top'
END AS y FROM t;

SELECT CASE
  WHEN [price] IS NULL THEN N'top'
  WHEN [price] <= 89 THEN N'low'
  ELSE N'top'
END AS y FROM t;

SELECT CASE
  WHEN [joined] IS NULL THEN N'top'
  WHEN CAST([joined] AS DATE) <= CAST('2025-09-16' AS DATE) THEN N'low'
  ELSE N'mid'
END AS y FROM t;

SELECT CASE
  WHEN [seen] IS NULL THEN N'top'
  WHEN [seen] <= CAST('2024-03-06 14:00:00' AS DATETIME2) THEN N'low'
  ELSE N'top'
END AS y FROM t;

SELECT CASE
  WHEN [paid] IS NULL THEN N'low'
  WHEN [paid] <= CAST('2024-03-01 00:16:41+00:00' AS DATETIMEOFFSET) THEN N'low'
  ELSE N'top'
END AS y FROM t;

SELECT CASE
  WHEN [plan] IS NULL THEN N'low'
  WHEN (CAST([plan] AS NVARCHAR(4000)) + N'|') COLLATE Latin1_General_100_BIN2 IN (N'|', N'a|') THEN N'low'
  WHEN (CAST([plan] AS NVARCHAR(4000)) + N'|') COLLATE Latin1_General_100_BIN2 = N'A|' THEN N'mid'
  WHEN (CAST([plan] AS NVARCHAR(4000)) + N'|') COLLATE Latin1_General_100_BIN2 = N'a |' THEN N'top'
  ELSE N'mid'
END AS y FROM t;

SELECT CASE
  WHEN [active] IS NULL THEN N'low'
  WHEN [active] = CAST(0 AS BIT) THEN N'low'
  WHEN [active] = CAST(1 AS BIT) THEN N'top'
  ELSE N'mid'
END AS y FROM t;

-- A sample

SELECT TOP 50025
  s.request,
  s.level_0,
  s.level_1,
  s.level_2,
  s.oner_label,
  SUM(s.oner_weight) AS total_weight,
  COUNT_BIG(*) AS total_rows
FROM (
SELECT
  CASE k.request WHEN 0 THEN r.oner_x0 END AS level_0,
  CASE k.request WHEN 1 THEN r.oner_x1 END AS level_1,
  CASE k.request WHEN 2 THEN r.oner_x2 END AS level_2,
  k.request AS request,
  r.oner_weight AS oner_weight,
  r.oner_label AS oner_label
FROM (
SELECT TOP 12000
  t.[age] AS oner_x0,
  (CAST(t.[plan] AS NVARCHAR(4000)) + N'|') COLLATE Latin1_General_100_BIN2 AS oner_x1,
  DATEDIFF(day, CAST('1970-01-01' AS DATE), t.[day]) AS oner_x2,
  CASE WHEN 1e0 > 25e0 THEN 1e0 ELSE 25e0 END AS oner_weight,
  CASE WHEN (CAST(t.[churned] AS NVARCHAR(4000)) + N'|') COLLATE Latin1_General_100_BIN2 = N'no|' THEN 0 WHEN (CAST(t.[churned] AS NVARCHAR(4000)) + N'|') COLLATE Latin1_General_100_BIN2 = N'yes|' THEN 1 END AS oner_label
FROM shop.customers AS t
WHERE (((CAST(CHECKSUM(NEWID()) AS FLOAT) + 2147483648) / 4294967296) * 25e0 < 1e0)
) AS r
CROSS JOIN (SELECT * FROM (VALUES
    (0),
    (1),
    (2)
  ) AS v (request)) AS k
) AS s
GROUP BY s.request, s.level_0, s.level_1, s.level_2, s.oner_label;


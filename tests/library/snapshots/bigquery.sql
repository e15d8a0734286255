-- A fit

SELECT *
FROM shop.customers AS t
WHERE (visits > 0)
LIMIT 0;

SELECT oner_label, COUNT(*) AS oner_rows
FROM (
SELECT CAST(t.`y` AS STRING) AS oner_label
FROM shop.customers AS t
WHERE (visits > 0)
) AS r
GROUP BY oner_label
LIMIT 1003;

SELECT
  MIN(CASE WHEN t.`amount` BETWEEN -1.7976931348623157e+308 AND 1.7976931348623157e+308 THEN t.`amount` END) AS oner_1,
  MAX(CASE WHEN t.`amount` BETWEEN -1.7976931348623157e+308 AND 1.7976931348623157e+308 THEN t.`amount` END) AS oner_2,
  MIN(t.`visits`) AS oner_3,
  MAX(t.`visits`) AS oner_4,
  MIN(CASE WHEN NOT (t.`price` IS NULL) THEN t.`price` END) AS oner_5,
  MAX(CASE WHEN NOT (t.`price` IS NULL) THEN t.`price` END) AS oner_6
FROM shop.customers AS t
WHERE (visits > 0);

SELECT
  s.request,
  s.level_0,
  s.level_1,
  s.level_2,
  s.level_3,
  s.level_4,
  s.oner_label,
  COUNT(*) AS total_rows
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
  t.`amount` AS oner_x0,
  t.`visits` AS oner_x1,
  t.`price` AS oner_x2,
  UNIX_DATE(t.`joined`) AS oner_x3,
  UNIX_MICROS(TIMESTAMP(t.`seen`, 'UTC')) AS oner_x4,
  UNIX_MICROS(t.`paid`) AS oner_x5,
  CAST(t.`plan` AS STRING) AS oner_x6,
  CAST(t.`active` AS INT64) AS oner_x7,
  CAST(t.`y` AS STRING) AS oner_label
FROM shop.customers AS t
WHERE (visits > 0)
) AS r
CROSS JOIN (SELECT * FROM UNNEST([
    STRUCT(0 AS request),
    STRUCT(1 AS request),
    STRUCT(2 AS request),
    STRUCT(3 AS request),
    STRUCT(4 AS request),
    STRUCT(5 AS request),
    STRUCT(6 AS request),
    STRUCT(7 AS request)
  ])) AS k
) AS s
GROUP BY s.request, s.level_0, s.level_1, s.level_2, s.level_3, s.level_4, s.oner_label
LIMIT 7663;

-- A holdout by key

SELECT *
FROM shop.customers AS t
LIMIT 0;

SELECT oner_label, COUNT(*) AS oner_rows
FROM (
SELECT CAST(t.`y` AS STRING) AS oner_label
FROM shop.customers AS t
) AS r
GROUP BY oner_label
LIMIT 1003;

SELECT
  s.level_0,
  s.oner_label,
  s.oner_fold,
  COUNT(*) AS total_rows
FROM (
SELECT
  r.oner_x0 AS level_0,
  r.oner_fold AS oner_fold,
  r.oner_label AS oner_label
FROM (
SELECT c.*, CASE WHEN (MOD(CAST(c.oner_turn AS INT64) * 3000, 10000)) < 3000 THEN 1 ELSE 0 END AS oner_fold
FROM (
SELECT b.*, DENSE_RANK() OVER (ORDER BY
  b.oner_shuffled, b.oner_rank) AS oner_turn
FROM (
SELECT a.*, (MOD(CAST((MOD(207322366261019 + (CAST((MOD(CAST(a.oner_rank AS INT64), 2147483647)) AS INT64) * 48271), 2147483647)) AS INT64) * ((MOD(207322366261019 + (CAST((MOD(CAST(a.oner_rank AS INT64), 2147483647)) AS INT64) * 48271), 2147483647)) + 1013904223), 2147483647)) AS oner_shuffled
FROM (
SELECT
  t.`amount` AS oner_x0,
DENSE_RANK() OVER (ORDER BY CAST(t.`plan` AS STRING)) AS oner_rank,
  CAST(t.`y` AS STRING) AS oner_label
FROM shop.customers AS t
) AS a
) AS b
) AS c
) AS r
) AS s
GROUP BY s.level_0, s.oner_label, s.oner_fold
LIMIT 565;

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
  (CAST(CASE WHEN CAST(t.`y` AS STRING) = 'low' THEN 1 ELSE 0 END AS FLOAT64) - 2.6666666666666666e-01) * 1e0 AS oner_residual_0,
  (CAST(CASE WHEN CAST(t.`y` AS STRING) = 'mid' THEN 1 ELSE 0 END AS FLOAT64) - 3.7777777777777777e-01) * 1e0 AS oner_residual_1,
  (CAST(CASE WHEN CAST(t.`y` AS STRING) = 'top' THEN 1 ELSE 0 END AS FLOAT64) - 3.5555555555555557e-01) * 1e0 AS oner_residual_2,
  CASE WHEN NOT (t.`plan` IS NULL) THEN CAST(t.`plan` AS STRING) END AS oner_key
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
  (CAST(CASE WHEN t.`amount` IS NULL OR IS_NAN(t.`amount`) OR t.`amount` > 18e0 THEN 1 ELSE 0 END AS FLOAT64) - 6.8888888888888888e-01) * 1e0 AS oner_residual_0,
  CASE WHEN NOT (t.`plan` IS NULL) THEN CAST(t.`plan` AS STRING) END AS oner_key
FROM shop.customers AS t
) AS r
GROUP BY r.oner_key
) AS k;

-- A tree of rates on parts of dates

SELECT *
FROM shop.customers AS t
LIMIT 0;

SELECT oner_label, COUNT(*) AS oner_rows
FROM (
SELECT CAST(t.`y` AS STRING) AS oner_label
FROM shop.customers AS t
) AS r
GROUP BY oner_label
LIMIT 1003;

SELECT
  s.request,
  s.level_0,
  s.level_1,
  s.oner_label,
  COUNT(*) AS total_rows
FROM (
SELECT
  CASE k.request WHEN 0 THEN r.oner_x0 WHEN 2 THEN r.oner_x2 END AS level_0,
  CASE k.request WHEN 1 THEN r.oner_x1 END AS level_1,
  k.request AS request,
  r.oner_label AS oner_label
FROM (
SELECT
  (MOD(EXTRACT(DAYOFWEEK FROM t.`joined`) + 5, 7) + 1) AS oner_x0,
  EXTRACT(HOUR FROM CAST(DATETIME(t.`paid`, 'Europe/Oslo') AS DATETIME)) AS oner_x1,
  CAST(t.`active` AS INT64) AS oner_x2,
  CAST(t.`y` AS STRING) AS oner_label
FROM shop.customers AS t
) AS r
CROSS JOIN (SELECT * FROM UNNEST([
    STRUCT(0 AS request),
    STRUCT(1 AS request),
    STRUCT(2 AS request)
  ])) AS k
) AS s
GROUP BY s.request, s.level_0, s.level_1, s.oner_label
LIMIT 6307;

SELECT
  s.request,
  s.level_0,
  s.level_1,
  s.oner_label,
  s.oner_node,
  COUNT(*) AS total_rows
FROM (
SELECT
  CASE k.request WHEN 0 THEN r.oner_x0 WHEN 2 THEN r.oner_x2 END AS level_0,
  CASE k.request WHEN 1 THEN r.oner_x1 END AS level_1,
  k.request AS request,
  r.oner_node AS oner_node,
  r.oner_label AS oner_label
FROM (
SELECT
  (MOD(EXTRACT(DAYOFWEEK FROM t.`joined`) + 5, 7) + 1) AS oner_x0,
  EXTRACT(HOUR FROM CAST(DATETIME(t.`paid`, 'Europe/Oslo') AS DATETIME)) AS oner_x1,
  CAST(t.`active` AS INT64) AS oner_x2,
  CASE WHEN t.`active` = TRUE THEN 1 ELSE 0 END AS oner_node,
  CAST(t.`y` AS STRING) AS oner_label
FROM shop.customers AS t
) AS r
CROSS JOIN (SELECT * FROM UNNEST([
    STRUCT(0 AS request),
    STRUCT(1 AS request),
    STRUCT(2 AS request)
  ])) AS k
) AS s
GROUP BY s.request, s.level_0, s.level_1, s.oner_label, s.oner_node
LIMIT 18919;

-- A mean

SELECT *
FROM shop.customers AS t
LIMIT 0;

SELECT oner_label, COUNT(*) AS oner_rows
  , MIN(oner_value) AS oner_low, MAX(oner_value) AS oner_high
FROM (
SELECT CASE WHEN t.`amount` IS NULL OR IS_NAN(t.`amount`) THEN NULL WHEN t.`amount` = 0 THEN 1 ELSE 0 END AS oner_label, t.`amount` AS oner_value
FROM shop.customers AS t
) AS r
GROUP BY oner_label
LIMIT 63;

SELECT
  s.level_0,
  s.oner_label,
  SUM(s.oner_amount) AS total_sum,
  SUM(s.oner_amount * s.oner_amount) AS total_squares,
  COUNT(*) AS total_rows
FROM (
SELECT
  r.oner_x0 AS level_0,
  r.oner_amount AS oner_amount,
  r.oner_label AS oner_label
FROM (
SELECT
  CAST(t.`plan` AS STRING) AS oner_x0,
  CAST(t.`amount` AS FLOAT64) - (2.6650272671503369e-02) AS oner_amount,
  0 AS oner_label
FROM shop.customers AS t
WHERE (NOT (t.`amount` IS NULL OR IS_NAN(t.`amount`)))
) AS r
) AS s
GROUP BY s.level_0, s.oner_label
LIMIT 1005;

SELECT
  s.oner_label,
  s.oner_node,
  SUM(s.oner_amount) AS total_sum,
  SUM(s.oner_amount * s.oner_amount) AS total_squares,
  SUM(ABS(s.oner_amount)) AS total_distance,
  COUNT(*) AS total_rows
FROM (
SELECT
  r.oner_amount AS oner_amount,
  r.oner_node AS oner_node,
  r.oner_label AS oner_label
FROM (
SELECT
  CAST(t.`amount` AS FLOAT64) - (CASE WHEN t.`plan` IS NULL OR CAST(t.`plan` AS STRING) IN ('', 'A', 'a', 'a ') THEN 8865.3352864e0 ELSE 8865.3352864e0 END) AS oner_amount,
  CASE WHEN t.`plan` IS NULL OR CAST(t.`plan` AS STRING) IN ('', 'A', 'a', 'a ') THEN 1 ELSE 2 END - 1 AS oner_node,
  0 AS oner_label
FROM shop.customers AS t
WHERE (NOT (t.`amount` IS NULL OR IS_NAN(t.`amount`)))
) AS r
) AS s
GROUP BY s.oner_label, s.oner_node
LIMIT 4;

SELECT rule_number
  , COUNT(*) AS total_rows
FROM (
  SELECT
    CASE
      WHEN t.`plan` IS NULL OR CAST(t.`plan` AS STRING) IN ('', 'A', 'a', 'a ') THEN 1
      ELSE 2
    END AS rule_number
  FROM shop.customers AS t
) AS scored
GROUP BY rule_number
LIMIT 1000000;

-- A holdout of counted rows

SELECT *
FROM shop.customers AS t
WHERE (visits > 0)
LIMIT 0;

SELECT
  COUNT(CASE WHEN CAST(t.`visits` AS FLOAT64) BETWEEN 0 AND 1.0000000000000000e+15 AND CAST(t.`visits` AS FLOAT64) = FLOOR(CAST(t.`visits` AS FLOAT64)) THEN NULL ELSE 1 END) AS oner_1,
  SUM(CAST(t.`visits` AS FLOAT64)) AS oner_2
FROM shop.customers AS t
WHERE (visits > 0);

SELECT oner_label, SUM(oner_count) AS oner_rows
FROM (
SELECT CAST(t.`y` AS STRING) AS oner_label, CAST(t.`visits` AS FLOAT64) AS oner_count
FROM shop.customers AS t
WHERE (visits > 0)
  AND (COALESCE(CAST(t.`visits` AS FLOAT64), 1) <> 0)
) AS r
GROUP BY oner_label
LIMIT 1003;

SELECT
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
SELECT c.*, CASE WHEN c.oner_piece < 16 THEN CASE WHEN (MOD(CAST(c.oner_turn AS INT64) * 3000, 10000)) < 3000 THEN 1 ELSE 0 END ELSE c.oner_piece - 16 END AS oner_fold
FROM (
SELECT b.*, DENSE_RANK() OVER (ORDER BY
  CASE WHEN b.oner_piece < 16 THEN 0 ELSE 1 END,
  CASE WHEN b.oner_label IS NULL THEN 1 ELSE 0 END, b.oner_label,
  b.oner_shuffled, b.oner_rank, b.oner_piece) AS oner_turn
FROM (
SELECT a.*, (MOD(CAST((MOD((207322366261019 + (CAST((MOD(CAST(a.oner_rank AS INT64), 2147483647)) AS INT64) * 48271)) + (CAST((MOD(CAST(a.oner_piece AS INT64), 2147483647)) AS INT64) * 39373), 2147483647)) AS INT64) * ((MOD((207322366261019 + (CAST((MOD(CAST(a.oner_rank AS INT64), 2147483647)) AS INT64) * 48271)) + (CAST((MOD(CAST(a.oner_piece AS INT64), 2147483647)) AS INT64) * 39373), 2147483647)) + 1013904223), 2147483647)) AS oner_shuffled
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
SELECT w.*, CEILING(SQRT(w.oner_count / 16)) AS oner_size, (MOD(MOD(CAST((MOD(207323469776264 + (CAST((MOD(CAST(w.oner_rank AS INT64), 2147483647)) AS INT64) * 48271), 2147483647)) AS INT64) * ((MOD(207323469776264 + (CAST((MOD(CAST(w.oner_rank AS INT64), 2147483647)) AS INT64) * 48271), 2147483647)) + 1013904223), 2147483647), 1048576)) AS oner_offset
FROM (
SELECT
  CAST(t.`active` AS INT64) AS oner_x0,
ROW_NUMBER() OVER (ORDER BY CAST(t.`active` AS INT64), CAST(t.`y` AS STRING), t.`visits`) AS oner_rank,
  CAST(t.`visits` AS FLOAT64) AS oner_count,
  CAST(t.`y` AS STRING) AS oner_label
FROM shop.customers AS t
WHERE (visits > 0)
  AND (COALESCE(CAST(t.`visits` AS FLOAT64), 1) <> 0)
) AS w
) AS y
) AS z
CROSS JOIN (SELECT * FROM UNNEST([
    STRUCT(0 AS piece, 0 AS share_start, 0 AS share_end),
    STRUCT(1 AS piece, 0 AS share_start, 0 AS share_end),
    STRUCT(2 AS piece, 0 AS share_start, 0 AS share_end),
    STRUCT(3 AS piece, 0 AS share_start, 0 AS share_end),
    STRUCT(4 AS piece, 0 AS share_start, 0 AS share_end),
    STRUCT(5 AS piece, 0 AS share_start, 0 AS share_end),
    STRUCT(6 AS piece, 0 AS share_start, 0 AS share_end),
    STRUCT(7 AS piece, 0 AS share_start, 0 AS share_end),
    STRUCT(8 AS piece, 0 AS share_start, 0 AS share_end),
    STRUCT(9 AS piece, 0 AS share_start, 0 AS share_end),
    STRUCT(10 AS piece, 0 AS share_start, 0 AS share_end),
    STRUCT(11 AS piece, 0 AS share_start, 0 AS share_end),
    STRUCT(12 AS piece, 0 AS share_start, 0 AS share_end),
    STRUCT(13 AS piece, 0 AS share_start, 0 AS share_end),
    STRUCT(14 AS piece, 0 AS share_start, 0 AS share_end),
    STRUCT(15 AS piece, 0 AS share_start, 0 AS share_end),
    STRUCT(16 AS piece, 0 AS share_start, 734003 AS share_end),
    STRUCT(17 AS piece, 734003 AS share_start, 1048576 AS share_end)
  ])) AS p
) AS a
WHERE a.oner_piece_count > 0
) AS b
) AS c
) AS r
) AS s
GROUP BY s.level_0, s.oner_label, s.oner_fold
LIMIT 6025;

-- The top rows

-- Scores: the rate of 'low' in 'y' from 'active', by oner_sql.
-- Training AUC 0.750 on 90 rows.
WITH oner_rules AS (
  -- Each rule's standing, from the highest rate or mean down, and its answers.
  SELECT * FROM UNNEST([
    STRUCT(1 AS oner_leaf, 1 AS oner_standing, 0.47619047619e0 AS oner_answer_1, 'active = false or active is missing' AS oner_answer_2),
    STRUCT(2 AS oner_leaf, 3 AS oner_standing, 0.0833333333333e0 AS oner_answer_1, 'active = true' AS oner_answer_2),
    STRUCT(3 AS oner_leaf, 2 AS oner_standing, 0.266666666667e0 AS oner_answer_1, 'active is unseen' AS oner_answer_2)
  ])
),
oner_rows AS (
  SELECT
    CASE
      WHEN t.`active` = TRUE THEN 2
      WHEN t.`active` IS NULL OR t.`active` = FALSE THEN 1
      ELSE 3
    END AS oner_leaf,
    t.`visits` AS oner_key,
    t.*
  FROM shop.customers AS t
),
oner_places AS (
  -- For each rule: the rows that stand higher, those that stand as high, and all rows.
  SELECT r.oner_leaf AS oner_leaf, n.oner_above AS oner_above, n.oner_size AS oner_size, n.oner_total AS oner_total
  FROM oner_rules AS r
  JOIN (
    SELECT
      oner_standing,
      oner_size,
      SUM(oner_size) OVER (ORDER BY oner_standing ROWS UNBOUNDED PRECEDING) - oner_size AS oner_above,
      SUM(oner_size) OVER () AS oner_total
    FROM (
      SELECT r.oner_standing AS oner_standing, COUNT(*) AS oner_size
      FROM oner_rows AS s JOIN oner_rules AS r ON r.oner_leaf = s.oner_leaf
      GROUP BY r.oner_standing
    ) AS sizes
  ) AS n ON n.oner_standing = r.oner_standing
),
oner_list AS (
  -- The rules whose rows all make the list.
  SELECT 1 AS oner_listed, s.*
  FROM oner_rows AS s JOIN oner_places AS p ON p.oner_leaf = s.oner_leaf
  WHERE (p.oner_above + p.oner_size - 1) * 10 < p.oner_total * 1
  UNION ALL
  -- The one that straddles the limit, in the order of the key.
  SELECT CASE
    WHEN (p.oner_above + ROW_NUMBER() OVER (ORDER BY CASE WHEN s.oner_key IS NULL THEN 1 ELSE 0 END, s.oner_key, s.oner_leaf) - 1) * 10
      < p.oner_total * 1 THEN 1 ELSE 0 END AS oner_listed, s.*
  FROM oner_rows AS s JOIN oner_places AS p ON p.oner_leaf = s.oner_leaf
  WHERE p.oner_above * 10 < p.oner_total * 1
    AND (p.oner_above + p.oner_size - 1) * 10 >= p.oner_total * 1
)
SELECT
  s.* EXCEPT (oner_listed, oner_leaf, oner_key),
  oner_rules.oner_answer_1 AS `prediction`,
  oner_rules.oner_answer_2 AS `reason`
FROM oner_list AS s
JOIN oner_rules ON oner_rules.oner_leaf = s.oner_leaf
WHERE s.oner_listed = 1
ORDER BY oner_rules.oner_standing, CASE WHEN s.oner_key IS NULL THEN 1 ELSE 0 END, s.oner_key, s.oner_leaf;

-- Scores: the rate of 'low' in 'y' from 'active', by oner_sql.
-- Training AUC 0.750 on 90 rows.
WITH oner_rules AS (
  -- Each rule's standing, from the highest rate or mean down, and its answers.
  SELECT * FROM UNNEST([
    STRUCT(1 AS oner_leaf, 1 AS oner_standing, 0.47619047619e0 AS oner_answer_1, 'active = false or active is missing' AS oner_answer_2),
    STRUCT(2 AS oner_leaf, 3 AS oner_standing, 0.0833333333333e0 AS oner_answer_1, 'active = true' AS oner_answer_2),
    STRUCT(3 AS oner_leaf, 2 AS oner_standing, 0.266666666667e0 AS oner_answer_1, 'active is unseen' AS oner_answer_2)
  ])
),
oner_rows AS (
  SELECT
    CASE
      WHEN t.`active` = TRUE THEN 2
      WHEN t.`active` IS NULL OR t.`active` = FALSE THEN 1
      ELSE 3
    END AS oner_leaf,
    t.`visits` AS oner_key,
    t.`visits` AS oner_column_1
  FROM shop.customers AS t
),
oner_places AS (
  -- For each rule: the rows that stand higher, those that stand as high, and all rows.
  SELECT r.oner_leaf AS oner_leaf, n.oner_above AS oner_above, n.oner_size AS oner_size, n.oner_total AS oner_total
  FROM oner_rules AS r
  JOIN (
    SELECT
      oner_standing,
      oner_size,
      SUM(oner_size) OVER (ORDER BY oner_standing ROWS UNBOUNDED PRECEDING) - oner_size AS oner_above,
      SUM(oner_size) OVER () AS oner_total
    FROM (
      SELECT r.oner_standing AS oner_standing, COUNT(*) AS oner_size
      FROM oner_rows AS s JOIN oner_rules AS r ON r.oner_leaf = s.oner_leaf
      GROUP BY r.oner_standing
    ) AS sizes
  ) AS n ON n.oner_standing = r.oner_standing
),
oner_list AS (
  -- The rules whose rows all make the list.
  SELECT 1 AS oner_listed, s.*
  FROM oner_rows AS s JOIN oner_places AS p ON p.oner_leaf = s.oner_leaf
  WHERE (p.oner_above + p.oner_size - 1) * 10 < p.oner_total * 1
  UNION ALL
  -- The one that straddles the limit, in the order of the key.
  SELECT CASE
    WHEN (p.oner_above + ROW_NUMBER() OVER (ORDER BY CASE WHEN s.oner_key IS NULL THEN 1 ELSE 0 END, s.oner_key, s.oner_leaf) - 1) * 10
      < p.oner_total * 1 THEN 1 ELSE 0 END AS oner_listed, s.*
  FROM oner_rows AS s JOIN oner_places AS p ON p.oner_leaf = s.oner_leaf
  WHERE p.oner_above * 10 < p.oner_total * 1
    AND (p.oner_above + p.oner_size - 1) * 10 >= p.oner_total * 1
)
SELECT
  s.oner_column_1 AS `visits`,
  oner_rules.oner_answer_1 AS `prediction`,
  oner_rules.oner_answer_2 AS `reason`
FROM oner_list AS s
JOIN oner_rules ON oner_rules.oner_leaf = s.oner_leaf
WHERE s.oner_listed = 1
ORDER BY oner_rules.oner_standing, CASE WHEN s.oner_key IS NULL THEN 1 ELSE 0 END, s.oner_key, s.oner_leaf;

-- An audit to take away

-- Audit: the rate of 'low' in 'y' from 'active', by oner_sql.
-- Training AUC 0.750 on 90 rows.
-- One row per rule: its rows, share and rate now, beside those in training.
-- row_count counts all rows; rate is over the labelled ones.
WITH audit_rules AS (
  -- Each rule, and how it did in training.
  SELECT * FROM UNNEST([
    STRUCT(1 AS rule_number, 'active = false or active is missing' AS rule_condition, 0.47619047619e0 AS prediction, 42 AS training_rows, 0.466666666667e0 AS training_share, 0.47619047619e0 AS training_rate),
    STRUCT(2 AS rule_number, 'active = true' AS rule_condition, 0.0833333333333e0 AS prediction, 48 AS training_rows, 0.533333333333e0 AS training_share, 0.0833333333333e0 AS training_rate),
    STRUCT(3 AS rule_number, 'active is unseen' AS rule_condition, 0.266666666667e0 AS prediction, 0 AS training_rows, 0e0 AS training_share, NULL AS training_rate)
  ])
),
audit_rows AS (
  -- The rule that each row falls under now.
  SELECT
    CASE
      WHEN t.`active` = TRUE THEN 2
      WHEN t.`active` IS NULL OR t.`active` = FALSE THEN 1
      ELSE 3
    END AS rule_number,
    CAST(t.`y` AS STRING) AS actual_class,
    DATE(DATETIME(t.`paid`, 'UTC')) AS audit_segment,
    UNIX_DATE(DATE(DATETIME(t.`paid`, 'UTC'))) AS segment_key
  FROM shop.customers AS t
),
audit_counts AS (
  SELECT
    rule_number, actual_class, audit_segment, segment_key,
    COUNT(*) AS total_rows,
    COUNT(*) AS total_weight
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
    CAST(1 AS FLOAT64) * SUM(CASE WHEN c.actual_class IS NOT NULL THEN c.total_weight ELSE 0 END) AS labelled_weight,
    SUM(CASE WHEN c.actual_class = 'low' THEN c.total_rows ELSE 0 END) AS correct,
    CAST(1 AS FLOAT64) * SUM(CASE WHEN c.actual_class = 'low' THEN c.total_weight ELSE 0 END) AS hits,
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
  CAST(1 AS FLOAT64) * a.row_count / NULLIF(a.segment_rows, 0) AS row_share,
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
  CAST(p.code_0 AS FLOAT64) AS code_0,
  CAST(p.code_1 AS FLOAT64) AS code_1,
  EXP((-5.947e-01 + (CAST(p.code_0 AS FLOAT64) * 2.385e-09)) + (CAST(p.code_1 AS FLOAT64) * 1.828e-09)) AS odds,
  p.pattern_weight AS pattern_weight, p.pattern_total AS pattern_total, p.pattern_squares AS pattern_squares
FROM (SELECT
  r.oner_x0 AS code_0,
  r.oner_x1 AS code_1,
  SUM(CASE WHEN r.oner_label = 'top' THEN 1e0 ELSE 1e0 END) AS pattern_weight,
  SUM(CASE WHEN r.oner_label = 'top' THEN 1e0 ELSE 1e0 END * CASE WHEN r.oner_label = 'top' THEN 1 ELSE 0 END) AS pattern_total,
  SUM(CASE WHEN r.oner_label = 'top' THEN 1e0 ELSE 1e0 END * CASE WHEN r.oner_label = 'top' THEN 1 ELSE 0 END * CASE WHEN r.oner_label = 'top' THEN 1 ELSE 0 END) AS pattern_squares
FROM (
SELECT
  CASE WHEN t.`amount` IS NULL OR IS_NAN(t.`amount`) THEN -4857105 WHEN t.`amount` <= 18e0 THEN -1000000000 WHEN t.`amount` <= 510e0 THEN -54039856 WHEN t.`amount` <= 13700e0 THEN 552050991 ELSE 907382138 END AS oner_x0,
  CASE WHEN t.`active` IS NULL THEN -6311004 WHEN t.`active` = FALSE THEN -1000000000 WHEN t.`active` = TRUE THEN 511387892 ELSE 0 END AS oner_x1,
  CAST(t.`y` AS STRING) AS oner_label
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
  CAST(p.code_0 AS FLOAT64) AS code_0,
  CAST(p.code_1 AS FLOAT64) AS code_1,
  EXP((-6.144e-01 + (CAST(p.code_0 AS FLOAT64) * 2.837e-09)) + (CAST(p.code_1 AS FLOAT64) * 1.701e-09)) AS odds,
  p.pattern_weight AS pattern_weight, p.pattern_total AS pattern_total, p.pattern_squares AS pattern_squares
FROM (SELECT
  r.oner_x0 AS code_0,
  r.oner_x1 AS code_1,
  SUM(CASE WHEN r.oner_label = 'top' THEN 1e0 ELSE 1e0 END) AS pattern_weight,
  SUM(CASE WHEN r.oner_label = 'top' THEN 1e0 ELSE 1e0 END * CASE WHEN r.oner_label = 'top' THEN 1 ELSE 0 END) AS pattern_total,
  SUM(CASE WHEN r.oner_label = 'top' THEN 1e0 ELSE 1e0 END * CASE WHEN r.oner_label = 'top' THEN 1 ELSE 0 END * CASE WHEN r.oner_label = 'top' THEN 1 ELSE 0 END) AS pattern_squares
FROM (
SELECT
  CASE WHEN t.`amount` IS NULL OR IS_NAN(t.`amount`) THEN -4857105 WHEN t.`amount` <= 18e0 THEN -1000000000 WHEN t.`amount` <= 510e0 THEN -54039856 WHEN t.`amount` <= 13700e0 THEN 552050991 ELSE 907382138 END AS oner_x0,
  CASE WHEN t.`active` IS NULL THEN -6311004 WHEN t.`active` = FALSE THEN -1000000000 WHEN t.`active` = TRUE THEN 511387892 ELSE 0 END AS oner_x1,
  CAST(t.`y` AS STRING) AS oner_label
FROM shop.customers AS t
) AS r
GROUP BY r.oner_x0, r.oner_x1) AS p

) AS q) AS t;

SELECT
  s.level_0,
  s.oner_label,
  COUNT(*) AS total_rows
FROM (
SELECT
  r.oner_x0 AS level_0,
  r.oner_label AS oner_label
FROM (
SELECT
  ((CASE WHEN t.`amount` IS NULL OR IS_NAN(t.`amount`) THEN 83 WHEN t.`amount` <= 18e0 THEN 0 WHEN t.`amount` <= 510e0 THEN 79 WHEN t.`amount` <= 13700e0 THEN 130 ELSE 160 END + CASE WHEN t.`active` IS NULL THEN 49 WHEN t.`active` = FALSE THEN 0 ELSE 74 END)) AS oner_x0,
  CAST(t.`y` AS STRING) AS oner_label
FROM shop.customers AS t
) AS r
) AS s
GROUP BY s.level_0, s.oner_label
LIMIT 58;

-- Its call list

-- Scores: the rate of 'top' in 'y' from 'amount', 'active', by oner_sql.
-- Training AUC 0.933 on 90 rows.
SELECT
  t.* EXCEPT (oner__line_1, oner__line_2, oner__reason_1, oner__reason_2),
  (1 / (1 + POWER(2e0, CAST(-151 + (CASE t.oner__line_1 WHEN 1 THEN 0 WHEN 2 THEN 79 WHEN 3 THEN 130 WHEN 4 THEN 160 WHEN 5 THEN 83 END + CASE t.oner__line_2 WHEN 1 THEN 0 WHEN 2 THEN 74 WHEN 3 THEN 49 WHEN 4 THEN 49 END) AS FLOAT64) / -20e0))) AS `prediction`,
  -151 + (CASE t.oner__line_1 WHEN 1 THEN 0 WHEN 2 THEN 79 WHEN 3 THEN 130 WHEN 4 THEN 160 WHEN 5 THEN 83 END + CASE t.oner__line_2 WHEN 1 THEN 0 WHEN 2 THEN 74 WHEN 3 THEN 49 WHEN 4 THEN 49 END) AS `points`,
  CASE t.oner__reason_1 WHEN 1 THEN 'active is unseen' WHEN 2 THEN 'active is missing' WHEN 3 THEN 'active = true' WHEN 4 THEN '18 < amount <= 510' WHEN 5 THEN 'amount is missing' WHEN 6 THEN '510 < amount <= 13700' WHEN 7 THEN 'amount > 13700' END AS `reason_1`,
  CASE t.oner__reason_2 WHEN 1 THEN 'active is unseen' WHEN 2 THEN 'active is missing' WHEN 3 THEN 'active = true' WHEN 4 THEN '18 < amount <= 510' WHEN 5 THEN 'amount is missing' WHEN 6 THEN '510 < amount <= 13700' WHEN 7 THEN 'amount > 13700' END AS `reason_2`,
  NULLIF('', '') AS `reason_3`
FROM (
SELECT
  t.*,
  GREATEST(CASE WHEN CASE t.oner__line_1 WHEN 1 THEN 0 WHEN 2 THEN 4 WHEN 3 THEN 6 WHEN 4 THEN 7 WHEN 5 THEN 5 END < t.oner__reason_1 THEN CASE t.oner__line_1 WHEN 1 THEN 0 WHEN 2 THEN 4 WHEN 3 THEN 6 WHEN 4 THEN 7 WHEN 5 THEN 5 END ELSE 0 END, CASE WHEN CASE t.oner__line_2 WHEN 1 THEN 0 WHEN 2 THEN 3 WHEN 3 THEN 2 WHEN 4 THEN 1 END < t.oner__reason_1 THEN CASE t.oner__line_2 WHEN 1 THEN 0 WHEN 2 THEN 3 WHEN 3 THEN 2 WHEN 4 THEN 1 END ELSE 0 END, 0) AS oner__reason_2
FROM (
SELECT
  t.*,
  GREATEST(CASE t.oner__line_1 WHEN 1 THEN 0 WHEN 2 THEN 4 WHEN 3 THEN 6 WHEN 4 THEN 7 WHEN 5 THEN 5 END, CASE t.oner__line_2 WHEN 1 THEN 0 WHEN 2 THEN 3 WHEN 3 THEN 2 WHEN 4 THEN 1 END, 0) AS oner__reason_1
FROM (
SELECT
  t.*,
  CASE
    WHEN t.`amount` IS NULL OR IS_NAN(t.`amount`) THEN 5
    WHEN t.`amount` <= 18e0 THEN 1
    WHEN t.`amount` <= 510e0 THEN 2
    WHEN t.`amount` <= 13700e0 THEN 3
    ELSE 4
  END AS oner__line_1,
  CASE
    WHEN t.`active` IS NULL THEN 3
    WHEN t.`active` = FALSE THEN 1
    WHEN t.`active` = TRUE THEN 2
    ELSE 4
  END AS oner__line_2
FROM shop.customers AS t
) AS t
) AS t
) AS t
ORDER BY CASE WHEN CASE WHEN CAST(t.`price` AS FLOAT64) IS NULL OR IS_NAN(CAST(t.`price` AS FLOAT64)) THEN NULL ELSE (1 / (1 + POWER(2e0, CAST(-151 + (CASE t.oner__line_1 WHEN 1 THEN 0 WHEN 2 THEN 79 WHEN 3 THEN 130 WHEN 4 THEN 160 WHEN 5 THEN 83 END + CASE t.oner__line_2 WHEN 1 THEN 0 WHEN 2 THEN 74 WHEN 3 THEN 49 WHEN 4 THEN 49 END) AS FLOAT64) / -20e0))) * CAST(t.`price` AS FLOAT64) END IS NULL THEN 1 ELSE 0 END, -CASE WHEN CAST(t.`price` AS FLOAT64) IS NULL OR IS_NAN(CAST(t.`price` AS FLOAT64)) THEN NULL ELSE (1 / (1 + POWER(2e0, CAST(-151 + (CASE t.oner__line_1 WHEN 1 THEN 0 WHEN 2 THEN 79 WHEN 3 THEN 130 WHEN 4 THEN 160 WHEN 5 THEN 83 END + CASE t.oner__line_2 WHEN 1 THEN 0 WHEN 2 THEN 74 WHEN 3 THEN 49 WHEN 4 THEN 49 END) AS FLOAT64) / -20e0))) * CAST(t.`price` AS FLOAT64) END, CASE WHEN t.`visits` IS NULL THEN 1 ELSE 0 END, t.`visits`
LIMIT 5;

-- Its audit

-- Audit: the rate of 'top' in 'y' from 'amount', 'active', by oner_sql.
-- Training AUC 0.933 on 90 rows.
-- One row per line and band of scores: its rows, share and rate now, beside those in training.
-- row_count counts all rows; rate is over the labelled ones.
WITH audit_rules AS (
  -- Each line and each band of scores, and how it did in training.
  SELECT * FROM UNNEST([
    STRUCT(10 AS rule_number, 'score <= -72' AS rule_condition, 0.0434782608696e0 AS prediction, 0 AS part, NULLIF('', '') AS feature, NULL AS points, 46 AS training_rows, 0.511111111111e0 AS training_share, 0.0434782608696e0 AS training_rate),
    STRUCT(11 AS rule_number, 'score > -72' AS rule_condition, 0.681818181818e0 AS prediction, 0 AS part, NULLIF('', '') AS feature, NULL AS points, 44 AS training_rows, 0.488888888889e0 AS training_share, 0.681818181818e0 AS training_rate),
    STRUCT(1 AS rule_number, 'amount <= 18' AS rule_condition, 0e0 AS prediction, 1 AS part, 'amount' AS feature, 0 AS points, 28 AS training_rows, 0.311111111111e0 AS training_share, 0e0 AS training_rate),
    STRUCT(2 AS rule_number, '18 < amount <= 510' AS rule_condition, 0.323529411765e0 AS prediction, 1 AS part, 'amount' AS feature, 79 AS points, 34 AS training_rows, 0.377777777778e0 AS training_share, 0.323529411765e0 AS training_rate),
    STRUCT(3 AS rule_number, '510 < amount <= 13700' AS rule_condition, 0.722222222222e0 AS prediction, 1 AS part, 'amount' AS feature, 130 AS points, 18 AS training_rows, 0.2e0 AS training_share, 0.722222222222e0 AS training_rate),
    STRUCT(4 AS rule_number, 'amount > 13700' AS rule_condition, 1e0 AS prediction, 1 AS part, 'amount' AS feature, 160 AS points, 7 AS training_rows, 0.0777777777778e0 AS training_share, 1e0 AS training_rate),
    STRUCT(5 AS rule_number, 'amount is missing' AS rule_condition, 0.333333333333e0 AS prediction, 1 AS part, 'amount' AS feature, 83 AS points, 3 AS training_rows, 0.0333333333333e0 AS training_share, 0.333333333333e0 AS training_rate),
    STRUCT(6 AS rule_number, 'active = false' AS rule_condition, 0.0512820512821e0 AS prediction, 2 AS part, 'active' AS feature, 0 AS points, 39 AS training_rows, 0.433333333333e0 AS training_share, 0.0512820512821e0 AS training_rate),
    STRUCT(7 AS rule_number, 'active = true' AS rule_condition, 0.604166666667e0 AS prediction, 2 AS part, 'active' AS feature, 74 AS points, 48 AS training_rows, 0.533333333333e0 AS training_share, 0.604166666667e0 AS training_rate),
    STRUCT(8 AS rule_number, 'active is missing' AS rule_condition, 0.333333333333e0 AS prediction, 2 AS part, 'active' AS feature, 49 AS points, 3 AS training_rows, 0.0333333333333e0 AS training_share, 0.333333333333e0 AS training_rate),
    STRUCT(9 AS rule_number, 'active is unseen' AS rule_condition, 0.355555555556e0 AS prediction, 2 AS part, 'active' AS feature, 49 AS points, 0 AS training_rows, 0e0 AS training_share, NULL AS training_rate)
  ])
),
audit_lines AS (
  -- The line that each row falls under now, in each column.
  SELECT
    CASE
      WHEN t.`amount` IS NULL OR IS_NAN(t.`amount`) THEN 5
      WHEN t.`amount` <= 18e0 THEN 1
      WHEN t.`amount` <= 510e0 THEN 2
      WHEN t.`amount` <= 13700e0 THEN 3
      ELSE 4
    END AS line_1,
    CASE
      WHEN t.`active` IS NULL THEN 8
      WHEN t.`active` = FALSE THEN 6
      WHEN t.`active` = TRUE THEN 7
      ELSE 9
    END AS line_2,
    CAST(t.`y` AS STRING) AS actual_class
  FROM shop.customers AS t
),
audit_rows AS (
  -- Each row with its total of points, and again with each of its lines.
  SELECT k.part AS part, CASE k.part WHEN 0 THEN (CASE l.line_1 WHEN 1 THEN 0 WHEN 2 THEN 79 WHEN 3 THEN 130 WHEN 4 THEN 160 WHEN 5 THEN 83 END + CASE l.line_2 WHEN 6 THEN 0 WHEN 7 THEN 74 WHEN 8 THEN 49 WHEN 9 THEN 49 END) WHEN 1 THEN l.line_1 WHEN 2 THEN l.line_2 END AS part_key, l.*
  FROM audit_lines AS l
  CROSS JOIN (SELECT * FROM UNNEST([
    STRUCT(0 AS part),
    STRUCT(1 AS part),
    STRUCT(2 AS part)
  ])) AS k
),
audit_keys AS (
  SELECT
    part, part_key, actual_class,
    COUNT(*) AS total_rows,
    COUNT(*) AS total_weight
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
    CAST(1 AS FLOAT64) * SUM(CASE WHEN c.actual_class IS NOT NULL THEN c.total_weight ELSE 0 END) AS labelled_weight,
    SUM(CASE WHEN c.actual_class = 'top' THEN c.total_rows ELSE 0 END) AS correct,
    CAST(1 AS FLOAT64) * SUM(CASE WHEN c.actual_class = 'top' THEN c.total_weight ELSE 0 END) AS hits,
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
  CAST(1 AS FLOAT64) * 3 * a.row_count / NULLIF(SUM(a.row_count) OVER (), 0) AS row_share,
  a.labelled AS labelled,
  a.hits / NULLIF(a.labelled_weight, 0) AS rate,
  r.training_rows AS training_rows,
  r.training_share AS training_share,
  r.training_rate AS training_rate
FROM audited AS a
JOIN audit_rules AS r ON r.rule_number = a.rule_number
ORDER BY r.rule_number;

-- An audit

SELECT *
FROM shop.customers AS t
LIMIT 0;

SELECT rule_number, actual_class, segment_key
  , COUNT(*) AS total_rows
  , COUNT(*) AS total_weight
FROM (
  SELECT
    CASE
      WHEN t.`active` IS NULL THEN 3
      WHEN t.`active` = FALSE THEN 1
      WHEN t.`active` = TRUE THEN 2
      ELSE 4
    END AS rule_number,
    CAST(t.`y` AS STRING) AS actual_class,
    UNIX_DATE(DATE_TRUNC(DATE(t.`joined`), ISOWEEK)) AS segment_key
  FROM shop.customers AS t
) AS scored
GROUP BY rule_number, actual_class, segment_key
LIMIT 1000000;

-- A new table of scores

SELECT *
FROM shop.customers AS t
LIMIT 0;

SELECT *
FROM (SELECT
  t.`plan`,
  CASE
    WHEN t.`active` IS NULL THEN 'low'
    WHEN t.`active` = FALSE THEN 'low'
    WHEN t.`active` = TRUE THEN 'top'
    ELSE 'mid'
  END AS `prediction`
FROM shop.customers AS t) AS t
LIMIT 0;

CREATE TABLE shop.scores AS SELECT
  t.`plan`,
  CASE
    WHEN t.`active` IS NULL THEN 'low'
    WHEN t.`active` = FALSE THEN 'low'
    WHEN t.`active` = TRUE THEN 'top'
    ELSE 'mid'
  END AS `prediction`
FROM shop.customers AS t;

-- The same columns again

SELECT *
FROM shop.customers AS t
LIMIT 0;

SELECT *
FROM (SELECT
  t.`plan`,
  CASE
    WHEN t.`active` IS NULL THEN 'low'
    WHEN t.`active` = FALSE THEN 'low'
    WHEN t.`active` = TRUE THEN 'top'
    ELSE 'mid'
  END AS `prediction`
FROM shop.customers AS t) AS t
LIMIT 0;

SELECT ddl FROM shop.INFORMATION_SCHEMA.TABLES WHERE table_name = 'scores';

SELECT *
FROM shop.scores AS t
LIMIT 0;

SELECT ddl FROM shop.INFORMATION_SCHEMA.TABLES WHERE table_name = 'customers';

CREATE TABLE shop.oner_sql_random AS SELECT
  t.`plan`,
  CASE
    WHEN t.`active` IS NULL THEN 'low'
    WHEN t.`active` = FALSE THEN 'low'
    WHEN t.`active` = TRUE THEN 'top'
    ELSE 'mid'
  END AS `prediction`
FROM shop.customers AS t;

SELECT *
FROM shop.oner_sql_random AS t
LIMIT 0;

SELECT *
FROM shop.scores AS t
LIMIT 0;

MERGE INTO shop.scores AS earlier USING shop.oner_sql_random AS later ON FALSE WHEN NOT MATCHED BY SOURCE THEN DELETE WHEN NOT MATCHED THEN INSERT ROW;

DROP TABLE IF EXISTS shop.oner_sql_random;

DROP TABLE IF EXISTS shop.oner_sql_random;

-- Other columns, refused: 'shop.scores' needs other columns or types, and making it anew would drop any policy that it has, which BigQuery does not show; choose another name, or drop it first

SELECT *
FROM shop.customers AS t
LIMIT 0;

SELECT *
FROM (SELECT
  t.`plan`,
  CASE
    WHEN t.`active` IS NULL THEN 'low'
    WHEN t.`active` = FALSE THEN 'low'
    WHEN t.`active` = TRUE THEN 'top'
    ELSE 'mid'
  END AS `prediction`,
  CASE
    WHEN t.`active` IS NULL THEN 3
    WHEN t.`active` = FALSE THEN 1
    WHEN t.`active` = TRUE THEN 2
    ELSE 4
  END AS `rule`
FROM shop.customers AS t) AS t
LIMIT 0;

SELECT ddl FROM shop.INFORMATION_SCHEMA.TABLES WHERE table_name = 'scores';

SELECT *
FROM shop.scores AS t
LIMIT 0;

SELECT ddl FROM shop.INFORMATION_SCHEMA.TABLES WHERE table_name = 'customers';

CREATE TABLE shop.oner_sql_random AS SELECT
  t.`plan`,
  CASE
    WHEN t.`active` IS NULL THEN 'low'
    WHEN t.`active` = FALSE THEN 'low'
    WHEN t.`active` = TRUE THEN 'top'
    ELSE 'mid'
  END AS `prediction`,
  CASE
    WHEN t.`active` IS NULL THEN 3
    WHEN t.`active` = FALSE THEN 1
    WHEN t.`active` = TRUE THEN 2
    ELSE 4
  END AS `rule`
FROM shop.customers AS t;

SELECT *
FROM shop.oner_sql_random AS t
LIMIT 0;

SELECT *
FROM shop.scores AS t
LIMIT 0;

SELECT ddl FROM shop.INFORMATION_SCHEMA.TABLES WHERE table_name = 'scores';

SELECT *
FROM shop.scores AS t
LIMIT 0;

DROP TABLE IF EXISTS shop.oner_sql_random;

DROP TABLE IF EXISTS shop.oner_sql_random;

-- A view made by score

SELECT *
FROM shop.customers AS t
LIMIT 0;

SELECT *
FROM (SELECT
  t.`plan`,
  CASE
    WHEN t.`active` IS NULL THEN 'low'
    WHEN t.`active` = FALSE THEN 'low'
    WHEN t.`active` = TRUE THEN 'top'
    ELSE 'mid'
  END AS `prediction`
FROM shop.customers AS t) AS t
LIMIT 0;

CREATE VIEW shop.listed AS
SELECT
  t.`plan`,
  CASE
    WHEN t.`active` IS NULL THEN 'low'
    WHEN t.`active` = FALSE THEN 'low'
    WHEN t.`active` = TRUE THEN 'top'
    ELSE 'mid'
  END AS `prediction`
FROM shop.customers AS t;

-- A view

-- Scores: 'y' from 'active', by oner_sql.
-- Training accuracy 54.4% (49 of 90 rows); baseline 37.8%.
CREATE OR REPLACE VIEW v AS
SELECT
  t.*,
  CASE
    WHEN t.`active` IS NULL THEN 'low'
    WHEN t.`active` = FALSE THEN 'low'
    WHEN t.`active` = TRUE THEN 'top'
    ELSE 'mid'
  END AS `prediction`,
  CASE
    WHEN t.`active` IS NULL THEN 0.3333333333e0
    WHEN t.`active` = FALSE THEN 0.4871794872e0
    WHEN t.`active` = TRUE THEN 0.0833333333e0
    ELSE 0.2666666667e0
  END AS `probability_low`,
  CASE
    WHEN t.`active` IS NULL THEN 0.3333333333e0
    WHEN t.`active` = FALSE THEN 0.4615384615e0
    WHEN t.`active` = TRUE THEN 0.3125e0
    ELSE 0.3777777778e0
  END AS `probability_mid`,
  CASE
    WHEN t.`active` IS NULL THEN 0.3333333333e0
    WHEN t.`active` = FALSE THEN 0.0512820513e0
    WHEN t.`active` = TRUE THEN 0.6041666667e0
    ELSE 0.3555555556e0
  END AS `probability_top`
FROM shop.customers AS t;

-- Rules on each kind

SELECT CASE
  WHEN `amount` IS NULL OR IS_NAN(`amount`) THEN 'low'
  WHEN `amount` <= 77.4e0 THEN 'low'
  ELSE 'top'
END AS y FROM t;

SELECT CASE
  WHEN `visits` IS NULL THEN 'low'
  WHEN `visits` <= 17 THEN 'low'
  ELSE 'top'
END AS y FROM t;

SELECT CASE
  WHEN `price` IS NULL THEN 'top'
  WHEN `price` <= BIGNUMERIC '89' THEN 'low'
  ELSE 'top'
END AS y FROM t;

SELECT CASE
  WHEN `joined` IS NULL THEN 'top'
  WHEN CAST(`joined` AS DATE) <= DATE '2025-09-16' THEN 'low'
  ELSE 'mid'
END AS y FROM t;

SELECT CASE
  WHEN `seen` IS NULL THEN 'top'
  WHEN `seen` <= DATETIME '2024-03-06 14:00:00' THEN 'low'
  ELSE 'top'
END AS y FROM t;

SELECT CASE
  WHEN `paid` IS NULL THEN 'low'
  WHEN `paid` <= TIMESTAMP '2024-03-01 00:16:41+00:00' THEN 'low'
  ELSE 'top'
END AS y FROM t;

SELECT CASE
  WHEN `plan` IS NULL THEN 'low'
  WHEN CAST(`plan` AS STRING) IN ('', 'a') THEN 'low'
  WHEN CAST(`plan` AS STRING) = 'A' THEN 'mid'
  WHEN CAST(`plan` AS STRING) = 'a ' THEN 'top'
  ELSE 'mid'
END AS y FROM t;

SELECT CASE
  WHEN `active` IS NULL THEN 'low'
  WHEN `active` = FALSE THEN 'low'
  WHEN `active` = TRUE THEN 'top'
  ELSE 'mid'
END AS y FROM t;

-- A sample

SELECT
  s.request,
  s.level_0,
  s.level_1,
  s.level_2,
  s.oner_label,
  SUM(s.oner_weight) AS total_weight,
  COUNT(*) AS total_rows
FROM (
SELECT
  CASE k.request WHEN 0 THEN r.oner_x0 END AS level_0,
  CASE k.request WHEN 1 THEN r.oner_x1 END AS level_1,
  CASE k.request WHEN 2 THEN r.oner_x2 END AS level_2,
  k.request AS request,
  r.oner_weight AS oner_weight,
  r.oner_label AS oner_label
FROM (
SELECT
  t.`age` AS oner_x0,
  CAST(t.`plan` AS STRING) AS oner_x1,
  UNIX_DATE(t.`day`) AS oner_x2,
  CASE WHEN 1e0 > 25e0 THEN 1e0 ELSE 25e0 END AS oner_weight,
  CASE WHEN CAST(t.`churned` AS STRING) = 'no' THEN 0 WHEN CAST(t.`churned` AS STRING) = 'yes' THEN 1 END AS oner_label
FROM shop.customers AS t
WHERE (RAND() * 25e0 < 1e0)
ORDER BY oner_x0
LIMIT 12000
) AS r
CROSS JOIN (SELECT * FROM UNNEST([
    STRUCT(0 AS request),
    STRUCT(1 AS request),
    STRUCT(2 AS request)
  ])) AS k
) AS s
GROUP BY s.request, s.level_0, s.level_1, s.level_2, s.oner_label
LIMIT 50025;


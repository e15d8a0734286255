"""Every stated limit. docs/options.md explains them."""

MAX_COLUMNS = 10_000
# The rows that a count column may stand for. Doubles add up whole numbers exactly to here.
MAX_COUNTED_ROWS = 10**15
MAX_CLASSES = 1_000
MAX_LEVELS = 100_000
MAX_BINS = 1_000
MAX_DEPTH = 8
MAX_RULES = 1_000
MAX_PER_LEVELS = 100
# A scorecard's columns, the points that may double its odds, and the scores that it may give.
MAX_CARD_FEATURES = 100
MAX_POINTS_TO_DOUBLE = 1_000
MAX_SCORES = 200_000
# The nodes of one level of a tree that are searched for a split: those with the most to gain.
MAX_OPEN_NODES = 400
MAX_FOLDS = 1_000
MAX_SPECIAL_VALUES = 100
MAX_EXACT_VALUES = 10_000_000
MAX_COUNTS = 400_000_000
MAX_AUDIT_GROUPS = 1_000_000
MAX_MODEL_BYTES = 256 * 2**20

# Tables and columns up to these sizes are learned from exact values, not from cells.
EXACT_ROWS = 20_000
EXACT_VALUES = 1_000

# A numeric target with more distinct values is cut into classes.
MAX_NUMERIC_CLASSES = 20

"""The reasons why a column has no split, in the words that users see."""

from oner_sql.schema.options import Options

NO_VALUES = "no values"
ONE_VALUE = "one value only"
NOT_WITHIN_LIMITS = "no split within the limits on rules"


def too_many_levels(options: Options) -> str:
    return f"more than {options.max_levels:,} levels (max_levels), like an identifier or free text"

"""Sets predictions against a source's rows: evaluating, auditing and comparing."""

"""Applies a model or saved bins to each row of a source."""

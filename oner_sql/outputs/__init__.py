"""Writes rows, models and pictures to files, tables, views and frames, and loses nothing."""

"""Puts a model and its bins into words, charts and a page. What differs by kind, it asks."""

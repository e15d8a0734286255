"""Paragraphs, tables and charts as data, and their renderers. Nothing here knows of a model."""

"""Whole use cases: open any file, run over many files."""

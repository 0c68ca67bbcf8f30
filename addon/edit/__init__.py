"""Edits: a clip goes in, a new clip comes out."""

"""Checks: a clip goes in, findings come out."""

"""Baking to bones, RBF helper bones and mesh correspondence, on scipy."""

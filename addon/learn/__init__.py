"""Augmentation, normalization, features and datasets, on pybvh and pybvh-ml."""

"""Helper bones that follow other bones, by radial basis functions over key poses.

Axes: K key poses, N poses to evaluate, D numbers that describe the drivers in a pose.
"""

"""Skeletons, clips and the maths on them, in metres, seconds, radians, Z up and wxyz."""

"""Which point of one mesh belongs to which point of another, whatever their poses.

A map always leads from the target to the source, as that is the way to pull data across.
Docstrings write shapes with V vertices, T triangles, M samples and K eigenfunctions; a 1 marks
the source and a 2 the target.
"""

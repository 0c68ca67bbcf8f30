"""Skinning decomposition: find the bones and weights that play a mesh's animation.

The model is that of Le and Deng, "Smooth Skinning Decomposition with Rigid Bones" (2012): rigid
bones, and a few non-negative weights for each vertex that sum to 1.

Axes: V vertices, B bones, F frames. Inside this package the bones' *motion* is (B, 4, 3, F): for
each bone, where its three axes and the origin go, with frames last so that numpy's inner loops
are long. Seen as a (4B, 3F) matrix it multiplies the design matrix of `blend`.
"""

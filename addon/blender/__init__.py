"""Blender's armatures, actions, meshes and files, to and from arrays."""

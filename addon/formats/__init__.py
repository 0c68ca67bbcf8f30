"""BVH, glTF and plain mesh files, read and written without Blender."""

"""From meta-annotations to cuts in the mesh."""

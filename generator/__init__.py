"""Meta-annotations and distributions in, a labelled batch out."""

"""A trained model at work: screening new photos, and export."""

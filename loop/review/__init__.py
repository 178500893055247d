"""An engineer reviews a proposal: at the prompts, or through a file and a page."""

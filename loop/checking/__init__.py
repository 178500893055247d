"""What `crackloop check` finds out before a night is spent."""

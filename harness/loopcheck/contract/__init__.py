"""What an adapter implements, and the values that pass between it and loopcheck."""

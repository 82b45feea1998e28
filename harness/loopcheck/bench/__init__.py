"""`loopcheck bench`: growth curves of any engine, through its adapter."""

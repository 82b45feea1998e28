"""What `play` and `audit` are made of. Only those commands import it, when they run."""

"""The benchmark of real bugs: how soon `--against` tells a broken release from the one that fixed it."""

"""The JSON-lines protocol of `--exec` and `loopcheck serve`. docs/protocol.md is the guide."""

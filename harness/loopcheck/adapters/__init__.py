"""The bundled adapters. `loopcheck.engines` finds them by name."""

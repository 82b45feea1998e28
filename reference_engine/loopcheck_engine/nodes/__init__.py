"""The node kinds that cannot pause. Each is compiled once into a `NodeAction`."""

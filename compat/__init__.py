"""The product test: real hosts at exact versions, driven by a fixture model. Run it with scripts/matrix."""

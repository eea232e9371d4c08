"""The opt-in test with a real model. Run it with scripts/acceptance."""

"""Wiring autopolicy into a host: changes planned as data, and editors that keep the rest of a user's file."""

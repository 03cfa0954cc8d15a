"""Wiring only: controls to the address, and the address to the screen."""

"""Blocked QR, and work over blocks of rows."""

"""The hands-on activities."""

"""The app factory and its HTTP guards."""

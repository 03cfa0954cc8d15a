"""The bundled tables and their catalogue."""

"""The stylesheets, the font, and the little JavaScript that must run in the browser."""

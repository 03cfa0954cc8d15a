"""All around the view: the header, the rail, the presenter, and the way from a click to the next screen."""

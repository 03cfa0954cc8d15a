"""What views are made of: blocks, markup, the context, and pieces that several share."""

"""Tables: reading files, typing columns, preparing rows, and the store of uploads."""

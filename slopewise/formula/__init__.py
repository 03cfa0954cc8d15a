"""The formula language: text to tokens to a tree to terms. Nothing here is ever evaluated as Python."""

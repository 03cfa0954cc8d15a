"""What the checks share: their context, fixes, wording and ranking."""

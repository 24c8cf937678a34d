"""The games that ship. Their folders are twins."""

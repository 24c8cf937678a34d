"""Users' files: reading them, claiming and writing outputs, and checksums."""

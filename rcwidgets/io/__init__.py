"""From bytes to a typed table: formats, layout and cells."""

"""Records and results as text and as HTML. The text forms hold nothing that differs between runs."""

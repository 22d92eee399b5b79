# TODO: the script goes here, without Python's quotes and escapes.

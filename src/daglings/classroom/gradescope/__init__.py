"""A Gradescope autograder: `export` makes its zip, and `autograder` is what runs inside it."""

"""A report in each of its formats. Names and source lines are the user's text, and stay text in all."""

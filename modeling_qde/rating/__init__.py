"""A language model as test taker and rater."""

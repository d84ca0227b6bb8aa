"""What the rating models and the recommender share: sparse rows, their SVD, and lists of items."""

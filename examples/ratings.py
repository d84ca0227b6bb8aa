"""Few stars and many likes: predict, recommend, and take in a new user."""

import fastrust as fr
from fastrust.datasets.ratings import make_ratings
from fastrust.evaluation.rating_splits import split_ratings

# Generated data. For your own: fr.read_ratings("ratings.csv")
ratings = make_ratings(1_000, 500, 50_000, random_state=0)
stars, likes, _, hidden = split_ratings(ratings, star_share=0.1)
print(f"{len(stars):,} star ratings and {len(likes):,} likes and dislikes\n")

model = fr.RatingPredictor(random_state=0)
for name, extra in (("stars alone", None), ("with likes", likes)):
    errors = model.fit(stars, likes=extra).predict(hidden) - hidden["rating"]
    print(f"RMSE, {name}: {(errors**2).mean() ** 0.5:.3f}")

predicted, std = model.predict(hidden[:3], return_std=True)
print("\nThree hidden ratings:", hidden[:3].assign(predicted=predicted, std=std), sep="\n")
print("\nFor user 0:", model.recommend([0], k=3), sep="\n")
print("\nLike item 0:", model.similar_items([0], k=3), sep="\n")

model.update([(5_000, 0, 5), (5_000, 1, 2)], likes=[(5_000, 2, 1)])
print("\nFor a user who arrived after the fit:", model.recommend([5_000], k=3), sep="\n")

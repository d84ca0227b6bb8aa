"""A shop's clicks: lists for users and sessions, their reasons, and a new product."""

import fastrust as fr

# Generated data. For your own: fr.read_clicks("clicks.csv") and fr.read_attributes("items.csv")
clicks, items = fr.datasets.make_clicks(1_000, 500, 20_000, random_state=0)
scores = fr.evaluation.compare(fr.Recommender(), clicks, seeds=[0], split="last")
print("Each user's last click:", scores.iloc[:, :4].round(3), sep="\n")

model = fr.Recommender(random_state=0).fit(clicks, item_attributes=items)
lists = model.recommend([0], k=3)
print("\nFor user 0:", lists, "\nBecause of:", model.explain(lists, k=1), sep="\n")
print("\nFor a visitor who saw 5 and then 7:", model.recommend_for([5, 7], k=3), sep="\n")

model.update(item_attributes={"item": [900], "category": ["c1"], "brand": ["b0"], "price": [50]})
print("\nLike a product that nobody has seen:", model.similar_items([900], k=3), sep="\n")

"""Find the missing links of a graph and the next ones of a log; speed up networkx's own calls."""

import networkx as nx

import fastrust as fr

characters = nx.les_miserables_graph()
graph = fr.Graph(characters)

print("By resource allocation:")
print(fr.graph.top_k(graph, k=3, nodes=["Cosette"]))

print("\nBy a learned model:")
model = fr.LinkPredictor(missing_share=0.1, random_state=0).fit(graph)
print(model.recommend(["Cosette"], k=3))

print("\nWith a tenth of the edges hidden:")
print(fr.evaluation.compare(fr.LinkPredictor(), graph)[["mrr", "auc_hard", "auc"]].round(3))

print("\nWhom two colleagues write to next:")
messages, _ = fr.datasets.make_contacts(100, 2000, random_state=0)
print(fr.LinkForecaster(random_state=0).fit(messages).recommend([1, 2], k=2))

print("\nThrough networkx:")
print(*nx.jaccard_coefficient(characters, [("Cosette", "Fantine")], backend="fastrust"))

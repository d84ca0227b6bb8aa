"""Trust in a generated network: predictions, reasons, an audit, a new network and the future."""

import fastrust as fr

edges = fr.datasets.make_signed_network(1_000, 10_000, random_state=0)
train, hidden = fr.evaluation.split_edges(edges)

model = fr.TrustPredictor(random_state=0).fit(train)
print("AUC:", fr.evaluation.sign_metrics(hidden.sign, model.decision_function(hidden))["auc"])
print(model.explain(hidden.head(3)).summary(n_reasons=1))
print(model.audit().head(3))
print(model.rank_nodes().head(3))

# Another network, of which only the edges are known.
other = fr.datasets.make_signed_network(1_000, 10_000, random_state=1)
transfer = fr.TrustPredictor(random_state=0).fit(other[["source", "target"]], sources=[model])
scores = transfer.decision_function(other)
print("AUC without signs:", fr.evaluation.sign_metrics(other.weight, scores)["auc"])

forecaster = fr.TrustForecaster(random_state=0).fit(edges[:9_000])
print(forecaster.predict_proba(edges[9_000:9_003]))
forecaster.update(edges[9_000:])

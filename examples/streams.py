"""Find a rare class in a stream that has only just begun, with help from related domains."""

import fastrust as fr
from fastrust.datasets.streams import make_stream
from fastrust.evaluation.stream import g_mean

X, y, sources = make_stream(1500, random_state=0)
sources[2] = sources[2][0], 1 - sources[2][1]  # one source has its labels the wrong way round

model = fr.OnlineTransferClassifier().fit_sources(sources)
predicted = model.predict_then_learn(X, y)
print(f"G-mean {g_mean(y, predicted):.3f}, source weights {model.source_weights_.round(2)}\n")

rivals = [fr.OnlineTransferClassifier(), fr.OTLMS(), fr.HomOTLMS(), fr.KernelPA()]
table = fr.evaluation.compare(rivals, (X, y), seeds=[0, 1], sources=sources, shuffle=True)
print(table[["g_mean", "accuracy", "auc", "recall_of_1"]].round(3), end="\n\n")

svc = fr.KernelSMOTESVC(random_state=0).fit(X[:1000], y[:1000])
print(f"KernelSMOTESVC on the last 500 rows: G-mean {g_mean(y[1000:], svc.predict(X[1000:])):.3f}")

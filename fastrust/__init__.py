"""Fast prediction of trust, links, rare events and ratings when labels are scarce.

Names load on first use, so that importing the package costs next to nothing.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from . import datasets as datasets
    from . import evaluation as evaluation
    from . import graph as graph
    from . import kernel_space as kernel_space
    from ._compute import backend_info as backend_info
    from ._compute import config_context as config_context
    from ._core.archive import load as load
    from .graph import Graph as Graph
    from .graph.events import Events as Events
    from .io.edges import read_attributes as read_attributes
    from .io.edges import read_edges as read_edges
    from .io.edges import read_events as read_events
    from .io.edges import read_graph as read_graph
    from .io.feedback import read_clicks as read_clicks
    from .io.feedback import read_ratings as read_ratings
    from .io.streams import read_stream as read_stream
    from .kernel_space.smote_svc import KernelSMOTESVC as KernelSMOTESVC
    from .learners.bp import BPClassifier as BPClassifier
    from .learners.elm import ELMClassifier as ELMClassifier
    from .learners.elm import ELMRegressor as ELMRegressor
    from .learners.segments import SegmentEncoder as SegmentEncoder
    from .learners.synthesis import ModelSynthesisClassifier as ModelSynthesisClassifier
    from .learners.tri_training import TriTrainingClassifier as TriTrainingClassifier
    from .links.forecaster import LinkForecaster as LinkForecaster
    from .links.predictor import LinkPredictor as LinkPredictor
    from .links.segmented_bp import SegmentedBP as SegmentedBP
    from .online.kernel_pa import KernelPA as KernelPA
    from .online.otlms import OTLMS as OTLMS
    from .online.otlms import HomOTLMS as HomOTLMS
    from .online.transfer import OnlineTransferClassifier as OnlineTransferClassifier
    from .ratings.als import ALS as ALS
    from .ratings.cmf import CMF as CMF
    from .ratings.nlf import NLF as NLF
    from .ratings.predictor import RatingPredictor as RatingPredictor
    from .ratings.tlnnlf import MLF as MLF
    from .ratings.tlnnlf import TLNNLF as TLNNLF
    from .recommend.recommender import Recommender as Recommender
    from .trust.bp_tri_training import BPTriTraining as BPTriTraining
    from .trust.classifier import TrustClassifier as TrustClassifier
    from .trust.elm_tri_training import ELMTriTraining as ELMTriTraining
    from .trust.forecaster import TrustForecaster as TrustForecaster
    from .trust.predictor import TrustPredictor as TrustPredictor
    from .trust.tranfg import TranFG as TranFG

__version__ = "0.1.0"

_SUBPACKAGES = ("datasets", "evaluation", "graph", "kernel_space")
_HOMES = {
    "backend_info": "_compute",
    "config_context": "_compute",
    "load": "_core.archive",
    "Graph": "graph",
    "Events": "graph.events",
    "read_edges": "io.edges",
    "read_events": "io.edges",
    "read_attributes": "io.edges",
    "read_graph": "io.edges",
    "read_clicks": "io.feedback",
    "read_ratings": "io.feedback",
    "read_stream": "io.streams",
    "KernelSMOTESVC": "kernel_space.smote_svc",
    "BPClassifier": "learners.bp",
    "ELMClassifier": "learners.elm",
    "ELMRegressor": "learners.elm",
    "SegmentEncoder": "learners.segments",
    "ModelSynthesisClassifier": "learners.synthesis",
    "TriTrainingClassifier": "learners.tri_training",
    "LinkForecaster": "links.forecaster",
    "LinkPredictor": "links.predictor",
    "SegmentedBP": "links.segmented_bp",
    "KernelPA": "online.kernel_pa",
    "HomOTLMS": "online.otlms",
    "OTLMS": "online.otlms",
    "OnlineTransferClassifier": "online.transfer",
    "ALS": "ratings.als",
    "CMF": "ratings.cmf",
    "NLF": "ratings.nlf",
    "RatingPredictor": "ratings.predictor",
    "MLF": "ratings.tlnnlf",
    "TLNNLF": "ratings.tlnnlf",
    "Recommender": "recommend.recommender",
    "BPTriTraining": "trust.bp_tri_training",
    "TrustClassifier": "trust.classifier",
    "ELMTriTraining": "trust.elm_tri_training",
    "TrustForecaster": "trust.forecaster",
    "TrustPredictor": "trust.predictor",
    "TranFG": "trust.tranfg",
}
__all__ = [*_SUBPACKAGES, *_HOMES]


def __getattr__(name: str) -> Any:
    if name in _SUBPACKAGES:
        return import_module(f".{name}", __name__)
    if name in _HOMES:
        return globals().setdefault(
            name, getattr(import_module(f".{_HOMES[name]}", __name__), name)
        )
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return sorted(__all__)

from ..contract.dense import *
from ..contract.factors import *
from ..contract.graph import *
from ..contract.history import *
from ..contract.kernel_space import *
from ..contract.links import *
from ..contract.recommend import *

def cpu_supports(isa: str, /) -> bool: ...

from ..contract.dense import *
from ..contract.graph import *

def cpu_supports(isa: str, /) -> bool: ...

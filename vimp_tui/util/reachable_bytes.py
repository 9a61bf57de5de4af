"""Measures the memory that some Python objects keep alive."""

import gc
import sys
from types import BuiltinFunctionType, FunctionType, ModuleType

# These lead to the globals of a module, and from there to the whole process.
_SHARED = (type, ModuleType, FunctionType, BuiltinFunctionType)


def reachable_bytes(*roots: object, without: object = None) -> int:
    """The size of the roots and of all that they refer to, other than by way of `without`."""
    seen, total = {id(without)}, 0
    found = list(roots)
    while found:
        new = {id(each): each for each in found if id(each) not in seen}
        seen.update(new)
        own = [each for each in new.values() if not isinstance(each, _SHARED)]
        total += sum(map(sys.getsizeof, own))
        found = gc.get_referents(*own)
    return total

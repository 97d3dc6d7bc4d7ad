"""Carries a test from the host to a new interpreter, on a system that cannot fork.

It is pickled, as under lit. Unlike there, a class or function that a configuration file defines
goes along as its code, and so does whatever the suite has put in place of a function of `lit`.
No configuration is run again.
"""

from __future__ import annotations

import base64
import builtins
import importlib
import io
import marshal
import os
import pickle
import sys
import types

from lit._alight import errors, release

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator
    from typing import Any


def pack(value: object) -> str:
    """`value`, and the state of this interpreter that it may depend on."""
    stream = io.BytesIO()
    # First and apart, since the rest may need the modules that these lead to.
    pickle.dump((sys.path, sys.argv, os.getcwd(), dict(os.environ)), stream)
    llvm_config = getattr(sys.modules.get("lit.llvm"), "llvm_config", None)
    _Pickler(stream).dump((value, list(_patches()), release.current(), llvm_config))
    return base64.b64encode(stream.getvalue()).decode()


def unpack(packed: str) -> Any:
    """The value that was packed. This interpreter takes on the other's state."""
    import lit.llvm

    stream = io.BytesIO(base64.b64decode(packed))
    sys.path[:], sys.argv[:], folder, variables = pickle.load(stream)
    os.chdir(folder)
    os.environ.clear()
    os.environ.update(variables)
    value, patches, number, lit.llvm.llvm_config = pickle.load(stream)
    release.adopt(number)
    for owner, name, replacement in patches:
        setattr(owner, name, replacement)
    return value


def _patches() -> Iterator[tuple[object, str, object]]:
    """The functions in `lit`'s modules and classes that are not its own, each with its place."""
    for module_name, module in list(sys.modules.items()):
        if not module_name.startswith("lit.") or module_name.startswith("lit._alight"):
            continue
        values = vars(module).values()
        classes = [it for it in values if isinstance(it, type) and it.__module__ == module_name]
        for owner in (module, *classes):
            for name, value in vars(owner).items():
                if not name.startswith("__") or isinstance(value, types.FunctionType):
                    yield from [(owner, name, value)] if _is_foreign(value) else []


def _is_foreign(value: object) -> bool:
    value = getattr(value, "__func__", value)
    if isinstance(value, types.FunctionType):
        # A method that `enum` or `dataclasses` made up belongs to its class.
        file = value.__code__.co_filename
        return not file.startswith(errors.PACKAGE) and os.path.basename(file) not in _MAKERS
    return callable(value) and not (isinstance(value, type) and _has_name(value))


_MAKERS = ("enum.py", "<string>")


def _has_name(value: Any) -> bool:
    """Whether another interpreter would find this very class or function by importing it."""
    found: Any = sys.modules.get(value.__module__) if value.__module__ != "__main__" else None
    for part in value.__qualname__.split("."):
        found = getattr(found, "__dict__", {}).get(part)
    if getattr(found, "__func__", found) is not value:
        return False
    # A configuration's code has the name of one of lit's modules, and may have been put in there.
    code = getattr(value, "__code__", None)
    is_in_lit = value.__module__.startswith("lit.")
    return not (code and is_in_lit) or code.co_filename.startswith(errors.PACKAGE)


class _Pickler(pickle.Pickler):
    def __init__(self, stream: io.BytesIO) -> None:
        super().__init__(stream)
        # For each file's variables, what stands for them: its functions must still share them.
        self._scopes: dict[int, dict[str, object]] = {}

    def reducer_override(self, value: Any) -> Any:
        if isinstance(value, types.ModuleType):
            return importlib.import_module, (value.__name__,)
        if isinstance(value, types.FunctionType) and not _has_name(value):
            return self._function(value)
        if isinstance(value, type) and value.__module__ != "builtins" and not _has_name(value):
            left_out = ("__dict__", "__weakref__", "_abc_impl")
            members = {name: it for name, it in vars(value).items() if name not in left_out}
            shell = (type(value), value.__name__, value.__bases__)
            return _new_class, shell, members, None, None, _set_attributes
        if isinstance(value, types.CellType):
            return _new_cell, (), _contents(value), None, None, _set_attributes
        if isinstance(value, (staticmethod, classmethod)):
            return type(value), (value.__func__,)
        if isinstance(value, property):
            return property, (value.fget, value.fset, value.fdel)
        if isinstance(value, types.MappingProxyType):
            return _new_proxy, (dict(value),)
        return NotImplemented

    def _function(self, function: types.FunctionType) -> tuple[object, ...]:
        variables = function.__globals__
        scope = self._scopes.setdefault(id(variables), {"__name__": variables.get("__name__")})
        used = {name: variables[name] for name in _names(function.__code__) if name in variables}
        kept = ("__defaults__", "__kwdefaults__", "__qualname__", "__dict__")
        state = (used, {name: getattr(function, name) for name in kept})
        # Its closure is made now, so that functions which share a variable still do.
        shell = (marshal.dumps(function.__code__), scope, function.__closure__)
        return _new_function, shell, state, None, None, _fill_function


def _names(code: types.CodeType) -> set[str]:
    inner = [_names(each) for each in code.co_consts if isinstance(each, types.CodeType)]
    return set(code.co_names).union(*inner)


def _contents(cell: types.CellType) -> dict[str, object]:
    try:
        return {"cell_contents": cell.cell_contents}
    except ValueError:
        return {}


def _new_cell() -> types.CellType:
    return types.CellType()


def _new_proxy(mapping: dict[object, object]) -> object:
    return types.MappingProxyType(mapping)


def _new_class(kind: type, name: str, bases: tuple[type, ...]) -> type:
    return types.new_class(name, bases, {"metaclass": kind})


def _new_function(code: bytes, scope: dict[str, Any], closure: Any) -> types.FunctionType:
    scope["__builtins__"] = builtins
    return types.FunctionType(marshal.loads(code), scope, closure=closure)


def _fill_function(function: types.FunctionType, state: tuple[dict[str, object], ...]) -> None:
    function.__globals__.update(state[0])
    _set_attributes(function, state[1])


def _set_attributes(owner: object, attributes: dict[str, object]) -> None:
    for name, value in attributes.items():
        setattr(owner, name, value)

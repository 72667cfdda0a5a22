"""How inner loops are compiled and kept, and the machine instructions that Numba does not offer.

This module uses private names of Numba, which is why pyproject.toml bounds its version.
"""

from __future__ import annotations

import hashlib
import pickle
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import cache, cached_property
from pathlib import Path
from types import CodeType, ModuleType
from typing import Any, TypeVar, cast

import numba
import numpy as np
from llvmlite import ir
from numba import types
from numba.core import caching, cgutils
from numba.core.dispatcher import Dispatcher
from numba.extending import intrinsic

from tokstudio.files import app_folder

Function = TypeVar("Function", bound=Callable[..., Any])

_UNREAD, _INT32, _WORD = ir.IntType(8), ir.IntType(32), ir.IntType(64)


def kernel(function: Function) -> Function:
    """Compile on first use, keep the code on disk, and release the GIL while it runs."""
    return _compile(function)


def lean_kernel(function: Function) -> Function:
    """A kernel that makes no arrays, and so needs no reference counts in its loops."""
    return _compile(function, _nrt=False)


def inlined(function: Function) -> Function:
    """A small helper of kernels that makes no arrays. It cannot be called from Python."""
    return _compile(function, _nrt=False, forceinline=True, no_cpython_wrapper=True)


def _compile(function: Function, **options: bool) -> Function:
    compiled = numba.njit(nogil=True, error_model="numpy", no_cfunc_wrapper=True, **options)(
        function
    )
    compiled._cache = _Cache(function)
    return cast(Function, compiled)


class _Cache(caching.NullCache):  # type: ignore[misc]
    """A kernel's machine code on disk, in files that are named by its stamp.

    WORKAROUND: Numba's own cache watches only the kernel's file (in a bundle, only the program),
    mixes code with and without bounds checks, and raises if it can write nowhere.
    """

    def __init__(self, function: Any) -> None:
        self._function = function
        # Read now, so that an edit while the program runs cannot stamp old code as new.
        _sources(function.__code__.co_filename)

    def load_overload(self, signature: Any, context: Any) -> Any:
        return self._files.load_overload(signature, context)

    def save_overload(self, signature: Any, code: Any) -> None:
        with suppress(OSError):
            self._files.save_overload(signature, code)

    @cached_property
    def _files(self) -> Any:
        """Found on first use, when all that the kernel names has been defined."""
        try:
            return _Files(self._function)
        except RuntimeError:
            return caching.NullCache()


class _Place(caching.InTreeCacheLocator):  # type: ignore[misc]
    """The first folder that can be written to: the one chosen, the source's, or the user's."""

    @classmethod
    def from_function(cls, function: Any, file: str) -> _Place | None:
        place, own = cls(function, file), cls.get_suitable_cache_subpath(file)
        chosen = [Path(numba.config.CACHE_DIR, own)] if numba.config.CACHE_DIR else []
        for folder in (*chosen, Path(place._cache_path), app_folder("cache") / "kernels" / own):
            place._cache_path = str(folder / "checked" if numba.config.BOUNDSCHECK else folder)
            with suppress(OSError):
                place.ensure_cache_path()
                place.stamp = hashlib.sha256(b"".join(_inputs(function, set()))).hexdigest()[:16]
                return place
        return None

    def get_source_stamp(self) -> str:
        return str(self.stamp)

    get_disambiguator = get_source_stamp


class _Files(caching.FunctionCache):  # type: ignore[misc]
    class _impl_class(caching.CompileResultCacheImpl):  # type: ignore[misc]
        _locator_classes = (_Place,)

    def save_overload(self, signature: Any, code: Any) -> None:
        super().save_overload(signature, code)
        name, stamp, _ = self._impl.filename_base.partition(self._impl.locator.stamp)
        for file in Path(self.cache_path).glob(f"{name}*.nb[ci]"):
            if stamp not in file.name:
                file.unlink(missing_ok=True)


@cache
def _sources(file: str) -> bytes:
    return hashlib.sha256(Path(file).read_bytes() + Path(__file__).read_bytes()).digest()


def _inputs(function: Any, seen: set[Any]) -> Iterator[bytes]:
    """What shapes a kernel's code: sources, constants, and the same for each kernel it calls."""
    seen.add(function)
    scope, names = function.__globals__, sorted(set(_names(function.__code__)))
    yield _sources(function.__code__.co_filename)
    # Fields are compiled as positions, and an argument's class is named only in an annotation.
    yield repr([value._fields for value in scope.values() if _is_record(value)]).encode()
    values = [function.__defaults__, *(scope.get(name) for name in names)]
    for module in [value for value in values if isinstance(value, ModuleType)]:
        values += [vars(module).get(name) for name in names if module is not np]
    for value in values:
        if isinstance(value, Dispatcher) and value.py_func not in seen:
            yield from _inputs(value.py_func, seen)
        elif isinstance(value, int | float | str | bytes | tuple | type | np.generic | np.ndarray):
            yield pickle.dumps(value)


def _names(code: CodeType) -> Iterator[str]:
    yield from code.co_names
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _names(constant)


def _is_record(value: Any) -> bool:
    return isinstance(value, type) and hasattr(value, "_fields")


def _instruction(typer: Callable[..., Any]) -> Callable[..., Any]:
    return cast(Callable[..., Any], intrinsic(typer))


def _address(context: Any, builder: Any, kinds: Any, arguments: Any, pointee: Any) -> Any:
    """A pointer to item `arguments[1]` of the contiguous array `arguments[0]`, seen as flat."""
    array = context.make_array(kinds[0])(context, builder, arguments[0])
    index = context.cast(builder, arguments[1], kinds[1], types.intp)
    if context.enable_boundscheck and pointee is not _UNREAD:
        items = context.get_abi_sizeof(pointee) // context.get_abi_sizeof(array.data.type.pointee)
        for end in (index, builder.add(index, index.type(items - 1))):
            cgutils.do_boundscheck(context, builder, end, array.nitems)
    return builder.bitcast(builder.gep(array.data, [index]), pointee.as_pointer())


def _load(context: Any, builder: Any, kinds: Any, arguments: Any, pointee: Any) -> Any:
    return builder.load(_address(context, builder, kinds, arguments, pointee), align=1)


def _repeated(builder: Any, item: Any, vector: Any) -> Any:
    first = builder.insert_element(vector(None), item, _INT32(0))
    return builder.shuffle_vector(first, first, ir.VectorType(_INT32, vector.count)(None))


def _reduced(builder: Any, operation: str, items: Any) -> Any:
    shape = ir.FunctionType(_INT32, [items.type])
    name = f"llvm.vector.reduce.{operation}.v{items.type.count}i32"
    return builder.call(cgutils.get_or_insert_function(builder.module, shape, name), [items])


@_instruction
def prefetch(_: Any, array: Any, index: Any) -> Any:
    """Start loading `array.flat[index]` into the cache. An index out of range does no harm."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        address = _address(context, builder, signature.args, arguments, _UNREAD)
        shape = ir.FunctionType(ir.VoidType(), [address.type, _INT32, _INT32, _INT32])
        function = cgutils.get_or_insert_function(builder.module, shape, "llvm.prefetch.p0")
        builder.call(function, [address, _INT32(0), _INT32(3), _INT32(1)])

    return types.void(array, index), emit


@_instruction
def load_word(_: Any, array: Any, index: Any) -> Any:
    """The 8 bytes from `array[index]` on, as a uint64. All 8 must lie inside the array."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return _load(context, builder, signature.args, arguments, _WORD)

    return types.uint64(array, index), emit


@_instruction
def store_word(_: Any, array: Any, index: Any, word: Any) -> Any:
    """The inverse of `load_word`."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        value = context.cast(builder, arguments[2], signature.args[2], types.uint64)
        builder.store(value, _address(context, builder, signature.args, arguments, _WORD), align=1)

    return types.void(array, index, word), emit


@_instruction
def trailing_zeros(_: Any, word: Any) -> Any:
    """The index of the lowest set bit of a uint64, or 64 if there is none."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.cttz(arguments[0], cgutils.false_bit)

    return types.uint64(types.uint64), emit


@_instruction
def count_ones(_: Any, word: Any) -> Any:
    """How many bits of a uint64 are set, as an int64."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.ctpop(arguments[0])

    return types.int64(types.uint64), emit


@_instruction
def least(_: Any, array: Any, index: Any) -> Any:
    """The smallest of the 64 uint32 items from `array[index]` on."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        items = _load(context, builder, signature.args, arguments, ir.VectorType(_INT32, 64))
        return _reduced(builder, "umin", items)

    return types.uint32(array, index), emit


@_instruction
def least_sum(_: Any, costs: Any, index: Any, totals: Any, start: Any, origin: Any) -> Any:
    """The least `costs[index + i] + totals[start + i] - origin` for `i` below 16, and that `i`.

    On a tie the first wins. Costs are uint16, and those of 0 are passed over. Totals are int32,
    and each result must fit in 28 bits.
    """

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        short, vector = ir.VectorType(ir.IntType(16), 16), ir.VectorType(_INT32, 16)
        items = builder.zext(_load(context, builder, signature.args, arguments, short), vector)
        sums = _load(context, builder, signature.args[2:], arguments[2:], vector)
        base = context.cast(builder, arguments[4], signature.args[4], types.int32)
        sums = builder.add(items, builder.sub(sums, _repeated(builder, base, vector)))
        keys = builder.or_(builder.shl(sums, vector(4)), vector(list(range(16))))
        keys = builder.select(builder.icmp_signed("==", items, vector(0)), vector(2**31 - 1), keys)
        key = builder.sext(_reduced(builder, "smin", keys), _WORD)
        parts = builder.ashr(key, _WORD(4)), builder.and_(key, _WORD(15))
        return context.make_tuple(builder, signature.return_type, parts)

    return types.UniTuple(types.int64, 2)(costs, index, totals, start, origin), emit


def _comparison(operator: str) -> Callable[..., Any]:
    def compare(_: Any, array: Any, index: Any, value: Any) -> Any:
        def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
            vector = ir.VectorType(context.get_data_type(array.dtype), 64)
            items = _load(context, builder, signature.args, arguments, vector)
            item = context.cast(builder, arguments[2], signature.args[2], array.dtype)
            repeated = _repeated(builder, item, vector)
            return builder.bitcast(builder.icmp_unsigned(operator, items, repeated), _WORD)

        return types.uint64(array, index, value), emit

    return _instruction(compare)


#: `(array, index, value)`: one bit for each of the 64 unsigned items from `array[index]` on.
equal_bits = _comparison("==")
at_least_bits = _comparison(">=")

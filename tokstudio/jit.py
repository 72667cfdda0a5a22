"""How inner loops are compiled, and the machine instructions that Numba does not offer.

Numba keeps compiled code beside the source, or in the user's cache folder when the install
folder is read-only or the program is a frozen bundle.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.dispatcher import Dispatcher
from numba.extending import intrinsic

Function = TypeVar("Function", bound=Callable[..., Any])

#: How many threads run kernels at once. Numba's figure counts the cores that this process may use.
#: Beyond eight, reading and memory set the pace.
THREADS: int = min(numba.config.NUMBA_NUM_THREADS, 8)

_BYTE, _INT32, _WORD = ir.IntType(8), ir.IntType(32), ir.IntType(64)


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
    compiled = numba.njit(
        cache=True, nogil=True, error_model="numpy", no_cfunc_wrapper=True, **options
    )(function)
    # WORKAROUND: Numba stamps cached code with the function's own file only, so after an upgrade
    # it would go on running old copies of the kernels that the function imports.
    imported = {
        cast(Any, value)._cache._cache_file._source_stamp
        for value in function.__globals__.values()
        if isinstance(value, Dispatcher) and value.__module__ != function.__module__
    }
    index = compiled._cache._cache_file
    index._source_stamp = b"".join([index._source_stamp, *sorted(imported)])
    return cast(Function, compiled)


def _instruction(typer: Callable[..., Any]) -> Callable[..., Any]:
    return cast(Callable[..., Any], intrinsic(typer))


def _address(context: Any, builder: Any, signature: Any, arguments: Any, pointee: Any) -> Any:
    """A pointer to item `arguments[1]` of the contiguous array `arguments[0]`, seen as flat."""
    array = context.make_array(signature.args[0])(context, builder, arguments[0])
    index = context.cast(builder, arguments[1], signature.args[1], types.intp)
    return builder.bitcast(builder.gep(array.data, [index]), pointee.as_pointer())


@_instruction
def prefetch(_: Any, array: Any, index: Any) -> Any:
    """Start loading `array.flat[index]` into the cache. An index out of range does no harm."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        address = _address(context, builder, signature, arguments, _BYTE)
        shape = ir.FunctionType(ir.VoidType(), [address.type, _INT32, _INT32, _INT32])
        function = cgutils.get_or_insert_function(builder.module, shape, "llvm.prefetch.p0")
        builder.call(function, [address, _INT32(0), _INT32(3), _INT32(1)])

    return types.void(array, index), emit


@_instruction
def load_word(_: Any, array: Any, index: Any) -> Any:
    """The 8 bytes from `array[index]` on, as a uint64. All 8 must lie inside the array."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.load(_address(context, builder, signature, arguments, _WORD), align=1)

    return types.uint64(array, index), emit


@_instruction
def store_word(_: Any, array: Any, index: Any, word: Any) -> Any:
    """The inverse of `load_word`."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        value = context.cast(builder, arguments[2], signature.args[2], types.uint64)
        builder.store(value, _address(context, builder, signature, arguments, _WORD), align=1)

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
        vector = ir.VectorType(_INT32, 64)
        items = builder.load(_address(context, builder, signature, arguments, vector), align=1)
        shape, name = ir.FunctionType(_INT32, [vector]), "llvm.vector.reduce.umin.v64i32"
        return builder.call(cgutils.get_or_insert_function(builder.module, shape, name), [items])

    return types.uint32(array, index), emit


def _comparison(operator: str) -> Callable[..., Any]:
    def compare(_: Any, array: Any, index: Any, value: Any) -> Any:
        def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
            vector = ir.VectorType(context.get_data_type(array.dtype), 64)
            items = builder.load(_address(context, builder, signature, arguments, vector), align=1)
            item = context.cast(builder, arguments[2], signature.args[2], array.dtype)
            first = builder.insert_element(vector(None), item, _INT32(0))
            repeated = builder.shuffle_vector(first, first, ir.VectorType(_INT32, 64)(None))
            return builder.bitcast(builder.icmp_unsigned(operator, items, repeated), _WORD)

        return types.uint64(array, index, value), emit

    return _instruction(compare)


#: `(array, index, value)`: one bit for each of the 64 unsigned items from `array[index]` on.
equal_bits = _comparison("==")
at_least_bits = _comparison(">=")

"""Reads the weights out of a quantized ONNX model, which onnxruntime runs but does not hand out.

The file is a protocol buffer. The `onnx` package would add 20 MB to read these few fields.
"""

from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

Matrix = NDArray[np.float32]

# These are the numbers of the fields in onnx.proto.
_GRAPH, _NODE, _INITIALIZER = 7, 1, 5
_NODE_INPUT, _NODE_NAME, _NODE_TYPE = 1, 3, 4
_DIMENSIONS, _TYPE, _FLOATS, _INTEGERS, _NAME, _RAW = 1, 2, 4, 5, 8, 9
_TYPES = {1: np.float32, 2: np.uint8, 3: np.int8, 7: np.int64}
_VARINT, _SIZED = 0, 2
_FIXED_SIZES = {1: 8, 5: 4}


class Quantized(NamedTuple):
    steps: NDArray[Any]
    scale: Matrix
    zero: Matrix

    def rows(self, wanted: Any = slice(None)) -> Matrix:
        return (self.steps[wanted].astype(np.float32) - self.zero) * self.scale


class Weights:
    """They stay in the file until they are used. Names are those of the model before its export."""

    def __init__(self, file: Path) -> None:
        graph = _message(_message(np.memmap(file, mode="r").data)[_GRAPH][0])
        tensors = map(_message, graph[_INITIALIZER])
        self._tensors = {str(tensor[_NAME][0], "utf-8"): tensor for tensor in tensors}
        # The export gives each matrix a number, and only the step that multiplies by it keeps its name.
        self._matrices: dict[str, str] = {}
        for node in map(_message, graph[_NODE]):
            if node[_NODE_TYPE][0] == b"MatMulInteger":
                step, matrix = str(node[_NODE_NAME][0], "utf-8"), str(node[_NODE_INPUT][1], "utf-8")
                name = ".".join([*step.split("/")[1:-1], "weight"])
                self._matrices[name] = matrix.removesuffix("_quantized")

    def plain(self, name: str) -> NDArray[Any]:
        tensor = self._tensors[name]
        kind, shape = _TYPES[tensor[_TYPE][0]], tensor.get(_DIMENSIONS, [])
        if _INTEGERS in tensor:
            return np.array(list(_varints(tensor[_INTEGERS][0])), np.uint64).astype(kind).reshape(shape)
        return np.frombuffer((tensor.get(_RAW) or tensor[_FLOATS])[0], kind).reshape(shape)

    def quantized(self, name: str) -> Quantized:
        stem = self._matrices.get(name, name)
        steps, scale, zero = (self.plain(f"{stem}_{part}") for part in ("quantized", "scale", "zero_point"))
        return Quantized(steps, scale, zero.astype(np.float32))


def _message(data: memoryview) -> dict[int, list[Any]]:
    fields: dict[int, list[Any]] = {}
    at = 0
    while at < len(data):
        key, at = _varint(data, at)
        value: int | memoryview
        if key & 7 == _VARINT:
            value, at = _varint(data, at)
        else:
            size, at = _varint(data, at) if key & 7 == _SIZED else (_FIXED_SIZES[key & 7], at)
            value, at = data[at : at + size], at + size
        fields.setdefault(key >> 3, []).append(value)
    return fields


def _varints(data: memoryview) -> Iterator[int]:
    at = 0
    while at < len(data):
        value, at = _varint(data, at)
        yield value


def _varint(data: memoryview, at: int) -> tuple[int, int]:
    value = shift = 0
    while data[at] & 128:
        value |= (data[at] & 127) << shift
        at, shift = at + 1, shift + 7
    return value | data[at] << shift, at + 1

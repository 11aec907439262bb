"""The bytes of a state file, as docs/storage.md describes them."""

from __future__ import annotations

import contextlib
import datetime as dt
import json
import math
import os
import shutil
import struct
import sys
import time
from collections.abc import Hashable, Iterable
from typing import Any

import numpy as np

VERSION = 3
MAGIC = b"\x89SFEAT\r\n"
_PREFIX = struct.Struct("<8sIQ")  # magic, version, length of the JSON header
_DIGEST_SIZE = 32
_DTYPES = ("<f8", "<i8", "<u4")
_READER_PAUSES = (0.05,) * 100 if sys.platform == "win32" else ()  # seconds


class StateError(ValueError):
    """Saved state is damaged, foreign, or from a newer release."""

    __module__ = "streamfeat"


class Keys(list[Hashable]):
    """A list of users' terms, labels or feature names, of which a file takes only plain types."""

    def __reduce_ex__(self, protocol: object) -> tuple[Any, ...]:
        """A pickle takes any key, so it needs no mark, and names no private class."""
        return list, (), None, iter(self)


def check_version(source: str, version: int) -> None:
    if version > VERSION:
        raise StateError(
            f"{source} has format version {version}, newer than this release's {VERSION}; upgrade streamfeat"
        )
    if version < 1:
        raise StateError(f"{source} is damaged: there is no format version {version}")


def write(path: str | os.PathLike[str], content: dict[str, Any]) -> None:
    """Write a tree of dicts, lists, `Keys`, one-dimensional arrays and scalars."""
    import hashlib  # it loads OpenSSL, which a run without a state can do without

    arrays: list[Any] = []
    text = json.dumps(_encode(content, arrays), ensure_ascii=False, allow_nan=False, separators=(",", ":"))
    header = text.encode("utf-8", "surrogatepass")
    chunks = [_PREFIX.pack(MAGIC, VERSION, len(header)), header, *arrays]
    digest = hashlib.sha256()
    for chunk in chunks:
        digest.update(chunk)
    _replace(os.path.realpath(path), [*chunks, digest.digest()])


def read(path: str) -> Any:
    """The tree that was written, with the file's `version` added."""
    import hashlib

    with open(path, "rb") as file:
        prefix = file.read(_PREFIX.size)
        if not prefix:
            raise StateError(f"{path} is empty")
        if not MAGIC.startswith(prefix[: len(MAGIC)]):
            raise StateError(f"{path} is not a streamfeat state file")
        rest = memoryview(file.read())
    if len(rest) < _DIGEST_SIZE:
        raise StateError(f"{path} is damaged: it is cut short")
    _, version, length = _PREFIX.unpack(prefix)
    check_version(path, version)
    body, digest = rest[:-_DIGEST_SIZE], hashlib.sha256(prefix)
    digest.update(body)
    if digest.digest() != rest[-_DIGEST_SIZE:]:
        raise StateError(f"{path} is damaged or cut short: its checksum does not match")
    try:
        if length > len(body):
            raise ValueError("the header is longer than the file")
        decoder = _Decoder(body[length:])
        content = decoder.decode(json.loads(str(body[:length], "utf-8", "surrogatepass")))
        if len(decoder.data):
            raise ValueError(f"{len(decoder.data)} bytes belong to no array")
        content["version"] = version
    except (ValueError, TypeError, AttributeError, OverflowError, RecursionError) as error:
        raise StateError(f"{path} is inconsistent: {error}") from error
    return content


def _replace(path: str, chunks: Iterable[Any]) -> None:
    """Put a whole new file at `path`, or leave the old one as it is."""
    import secrets

    folder, name = os.path.split(path)
    draft = os.path.join(folder, f".{name[:50]}.{secrets.token_hex(6)}.tmp")
    try:
        with open(draft, "xb") as file:
            with contextlib.suppress(FileNotFoundError):
                shutil.copymode(path, draft)
            file.writelines(chunks)
            file.flush()
            os.fsync(file.fileno())
        _rename(draft, path)
    except BaseException as error:
        with contextlib.suppress(OSError):
            os.unlink(draft)
        if isinstance(error, OSError) and error.errno:
            raise OSError(error.errno, error.strerror, path) from None
        raise
    sync_folder(folder)


def sync_folder(folder: str | os.PathLike[str]) -> None:
    """A new name is durable once its folder is. Not every system can sync a folder."""
    with contextlib.suppress(OSError):
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)


def _rename(draft: str, path: str) -> None:
    """Windows refuses to replace a file that is open, and a reader has it open only for a moment."""
    for pause in _READER_PAUSES:
        with contextlib.suppress(PermissionError):
            return os.replace(draft, path)
        time.sleep(pause)
    return os.replace(draft, path)


def _encode(value: Any, arrays: list[Any]) -> Any:
    match value:
        case None:
            return None
        case Keys():
            return [key if type(key) is str else _encode_key(key) for key in value]
        case list():
            return [_encode(item, arrays) for item in value]
        case dict():
            return {"dict": {name: _encode(item, arrays) for name, item in value.items()}}
        case set() | frozenset():
            return {"set": sorted(map(_encode_key, value), key=repr)}
        case dt.timedelta():
            return {"microseconds": value // dt.timedelta(microseconds=1)}
        case np.ndarray():
            array = np.ascontiguousarray(value, value.dtype.newbyteorder("<"))
            if array.ndim != 1 or array.dtype.str not in _DTYPES:
                raise TypeError(f"cannot save an array of {array.dtype} in {array.ndim} dimensions")
            arrays.append(array.data)
            return {"array": [array.dtype.str, len(array)]}
    return _encode_key(value)


def _encode_key(key: Any) -> Any:
    match key:
        case str():
            return key
        case bool() | np.bool_():
            return bool(key)
        case int() | np.integer() if not isinstance(key, np.timedelta64):
            return int(key) if abs(int(key)) < 2**63 else {"int": hex(key)}
        case float() | np.floating():
            return float(key) if math.isfinite(key) else {"float": str(float(key))}
        case bytes():
            return {"bytes": key.hex()}
        case tuple():
            return {"tuple": [_encode_key(item) for item in key]}
    raise TypeError(
        f"cannot save {key!r} of type {type(key).__name__}: terms and labels must be str, bytes, int, "
        "float, bool or tuples of those; pickle carries any other"
    )


class _Decoder:
    """Undoes `_encode`. Arrays take their bytes from `data` in the order that the header names them."""

    def __init__(self, data: memoryview) -> None:
        self.data = data

    def decode(self, value: Any) -> Any:
        match value:
            case list():
                return [item if type(item) is str else self.decode(item) for item in value]
            case {"dict": items}:
                return {name: self.decode(item) for name, item in items.items()}
            case {"set": list(items)}:
                return set(self.decode(items))
            case {"tuple": list(items)}:
                return tuple(self.decode(items))
            case {"microseconds": int(count)}:
                return dt.timedelta(microseconds=count)
            case {"int": str(digits)}:
                return int(digits, 16)
            case {"float": str(name)}:
                return float(name)
            case {"bytes": str(digits)}:
                return bytes.fromhex(digits)
            case {"array": [str(dtype), int(length)]} if dtype in _DTYPES and length >= 0:
                array = np.frombuffer(self.data, dtype, length)
                self.data = self.data[array.nbytes :]
                return array.astype(array.dtype.newbyteorder("="))
            case dict():
                raise ValueError(f"the header holds an unknown value, {value!r:.80}")
        return value

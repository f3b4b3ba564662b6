"""Saved predictors: one netCDF file of arrays, with everything else as JSON.

docs/saved-fits.md describes the format. Files of every earlier format must keep opening.
"""

from __future__ import annotations

import json
import os
import subprocess
import sys
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from importlib.metadata import version
from pathlib import Path
from typing import Any
from zlib import crc32

import h5py
import numpy as np

from ..atomic import replacing
from ..deferred import xr

FORMAT = 2
# HDF5 can loop for ever on a damaged file, so a checksum follows its last byte and is read first.
_SEAL = b"\nbayes_mnar crc32 %08x\n"
_SEAL_SIZE = len(_SEAL % 0)
_TRIAL_SECONDS = 20
_TRIAL = """
import sys, h5py
def visit(name, node):
    dict(node.attrs)
    if getattr(node, "dtype", None) == object:
        node[()]
with h5py.File(sys.argv[1]) as file:
    visit("", file)
    file.visititems(visit)
"""

type FilePath = str | os.PathLike[str]


@dataclass(frozen=True)
class Record:
    """One predictor, taken apart."""

    #: Whatever JSON can hold.
    meta: dict[str, Any]
    #: Named groups of numeric arrays. An ``xr.Dataset`` keeps its labels, for other readers.
    groups: Mapping[str, Mapping[Any, Any]] = field(default_factory=dict)
    #: The predictors that it is made of, by name.
    parts: Mapping[str, Any] = field(default_factory=dict)


def write(path: FilePath, record: Record) -> None:
    """Write a record whose parts are records."""
    nodes = dict(_nodes(record, "/"))
    versions = {name: version(name) for name in ("bayes-mnar", "pymc", "nutpie")}
    nodes["/"].attrs |= {"bayes_mnar_format": FORMAT, "versions": json.dumps(versions)}
    packed = {
        group: {
            name: {"zlib": True, "complevel": 1}
            for name, x in node.data_vars.items()
            if x.size > 10_000 and x.dtype.kind == "i"
        }
        for group, node in nodes.items()
    }
    # In memory, because HDF5 answers a full disk with a crash.
    content = bytes(xr.DataTree.from_dict(nodes).to_netcdf(engine="h5netcdf", encoding=packed))
    with replacing(path) as draft, draft.open("wb") as file:
        file.write(content)
        file.write(_SEAL % crc32(content))


def read(path: FilePath) -> tuple[int, Record]:
    """A file's format, and what it holds. The record of an earlier format needs migrating."""
    source = Path(path).expanduser()
    if not source.is_file():
        raise FileNotFoundError(f"There is no file {path}. Check the path.")
    with blaming(path):
        if not (sealed := _is_sealed(source)):
            _try_in_another_process(source)
        # xarray would take ten times as long, to find labels that are not needed here.
        with h5py.File(source) as tree:
            attributes = {name: np.asarray(x).item() for name, x in tree.attrs.items()}
            found = attributes.get("bayes_mnar_format")
            if found is None:
                raise ValueError("it has no format number")
            if found == 1:
                return 1, Record(attributes, _groups(tree))
            if found == FORMAT:
                if not sealed:
                    raise ValueError("its checksum is gone")
                return FORMAT, _record(tree)
    raise ValueError(
        f"{path} has format {found}, and this version reads up to {FORMAT}. Upgrade bayes_mnar."
    )


@contextmanager
def blaming(path: FilePath) -> Iterator[None]:
    """Turn the many ways in which a damaged or foreign file fails into one error."""
    try:
        yield
    except PermissionError:
        raise
    except (OSError, RuntimeError, LookupError, TypeError, ValueError) as error:
        cause = str(error).partition("\n")[0].rstrip(".")
        raise ValueError(
            f"{path} is damaged, or is not a fit saved by bayes_mnar ({cause}). "
            "Restore it from a copy, or fit and save the model again."
        ) from error


def _nodes(record: Record, at: str) -> Iterator[tuple[str, xr.Dataset]]:
    yield (
        at,
        xr.Dataset(attrs={"meta": json.dumps(record.meta), "parts": json.dumps([*record.parts])}),
    )
    at = at.rstrip("/")
    for group, arrays in record.groups.items():
        if not isinstance(arrays, xr.Dataset):
            axes = {k: [f"{k}_{axis}" for axis in range(np.ndim(x))] for k, x in arrays.items()}
            arrays = xr.Dataset({k: (axes[k], np.asarray(x)) for k, x in arrays.items()})
        yield f"{at}/{group}", arrays
    for position, part in enumerate(record.parts.values()):
        yield from _nodes(part, f"{at}/part_{position}")


def _record(node: h5py.Group) -> Record:
    names = json.loads(node.attrs["parts"])
    parts = {name: _record(node[f"part_{position}"]) for position, name in enumerate(names)}
    return Record(json.loads(node.attrs["meta"]), _groups(node), parts)


def _groups(node: h5py.Group) -> dict[str, dict[str, np.ndarray]]:
    return {
        group: {name: _values(x) for name, x in child.items() if not x.is_scale}
        for group, child in node.items()
        if "meta" not in child.attrs
    }


def _values(variable: h5py.Dataset) -> np.ndarray:
    """netCDF has no booleans, so xarray marks the bytes that stand for them."""
    return np.asarray(variable[()], variable.attrs.get("dtype"))


def _is_sealed(source: Path) -> bool:
    content = memoryview(source.read_bytes())
    seal = bytes(content[-_SEAL_SIZE:])
    if not seal.startswith(_SEAL.partition(b"%")[0]):
        return False
    if seal != _SEAL % crc32(content[:-_SEAL_SIZE]):
        raise ValueError("its checksum does not match its contents")
    return True


def _try_in_another_process(source: Path) -> None:
    """Read the parts of an unsealed file on which HDF5 could hang or crash."""
    command = [sys.executable, "-P", "-c", _TRIAL, str(source)]
    try:
        subprocess.run(command, capture_output=True, check=True, timeout=_TRIAL_SECONDS)
    except subprocess.SubprocessError as error:
        raise ValueError("HDF5 cannot read it") from error

"""The model file: a zip archive of one JSON tree and the arrays that it points into.

docs/model-format.md describes it. Only classes registered with `saved` are ever constructed.
"""

import json
import os
import zipfile
from collections import defaultdict
from dataclasses import fields, is_dataclass
from typing import Any, TypeVar

import numpy as np

from stratakan.arrays import Array
from stratakan.files import replacing
from stratakan.saved import SAVED

FORMAT = 2
Model = TypeVar("Model")


def write(model: object, path: str | os.PathLike[str]) -> None:
    objects: list[Any] = []
    numbers: dict[int, int] = {}  # by identity, so that what is shared stays shared
    pools: dict[str, list[Array]] = defaultdict(list)
    sizes: dict[str, int] = defaultdict(int)

    def describe(value: Any) -> Any:
        if isinstance(value, np.ndarray):
            pool = value.dtype.name
            pools[pool].append(value.ravel())
            sizes[pool] += value.size
            return {"array": pool, "start": sizes[pool] - value.size, "shape": value.shape}
        if not (is_dataclass(value) and SAVED.get(type(value).__name__) is type(value)):
            raise TypeError(f"A {type(value).__name__} cannot be saved.")
        kept = (field.name for field in fields(value) if field.metadata.get("saved", True))
        return {
            "class": type(value).__name__,
            "fields": {n: encode(getattr(value, n)) for n in kept},
        }

    def encode(value: Any) -> Any:
        value = value.item() if isinstance(value, np.generic) else value
        if isinstance(value, float) and not np.isfinite(value):
            return {"float": str(value)}
        if value is None or isinstance(value, str | int | float):
            return value
        if isinstance(value, tuple | list):
            return [encode(item) for item in value]
        if id(value) not in numbers:
            objects.append(describe(value))
            numbers[id(value)] = len(objects) - 1
        return {"object": numbers[id(value)]}

    encode(model)
    with replacing(path) as temporary, zipfile.ZipFile(temporary, "w") as archive:
        description = json.dumps({"format": FORMAT, "objects": objects}, separators=(",", ":"))
        archive.writestr("model.json", description, zipfile.ZIP_DEFLATED)
        for pool, parts in pools.items():
            with archive.open(f"{pool}.npy", "w", force_zip64=True) as entry:
                np.save(entry, np.concatenate(parts), allow_pickle=False)


def read(path: str | os.PathLike[str], expected: type[Model]) -> Model:
    with open(path, "rb") as file:
        try:
            with zipfile.ZipFile(file) as archive:
                description = json.loads(archive.read("model.json"))
                version = description["format"]
                model = _build(description["objects"], archive) if version <= FORMAT else None
        except Exception as error:  # a damaged archive can fail in any decoder or constructor
            raise ValueError(
                f"{path} is not a stratakan model, or is damaged ({error})."
            ) from error
    if version > FORMAT:
        raise ValueError(
            f"{path} is in model format {version}, and this stratakan reads up to {FORMAT}. "
            "Upgrade stratakan to open it."
        )
    if not isinstance(model, expected):
        raise ValueError(f"{path} is not a stratakan model.")
    return model


def _build(descriptions: list[Any], archive: zipfile.ZipFile) -> Any:
    """Objects refer only to earlier ones, and the last is the model."""
    names = [name for name in archive.namelist() if name.endswith(".npy")]
    pools = {name[:-4]: np.load(archive.open(name), allow_pickle=False) for name in names}
    objects: list[Any] = []

    def decode(value: Any) -> Any:
        if isinstance(value, list):
            return tuple(map(decode, value))
        if isinstance(value, dict):
            return float(value["float"]) if "float" in value else objects[value["object"]]
        return value

    for item in descriptions:
        if "array" in item:
            values = pools[item["array"]][item["start"] :]
            objects.append(values[: int(np.prod(item["shape"]))].reshape(item["shape"]))
        else:
            objects.append(
                SAVED[item["class"]](**{k: decode(v) for k, v in item["fields"].items()})
            )
    return objects[-1]

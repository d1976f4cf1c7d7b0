"""Write trained files, and record each one in the manifest."""

import warnings
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

import msgspec
import numpy as np
import onnx
import torch
from onnxruntime import InferenceSession
from onnxruntime.quantization import QuantType, quantize_dynamic

from training.streamlining import streamline
from vinculum.digests import file_digest
from vinculum.models.manifest import FORMAT, MANIFEST, Manifest, read_manifest, write_manifest

Inputs = dict[str, torch.Tensor]


def amend(folder: Path, **fields: Any) -> None:
    manifest = read_manifest(folder) if (folder / MANIFEST).exists() else Manifest(FORMAT)
    write_manifest(folder, msgspec.structs.replace(manifest, **fields))


def record(path: Path, features: Iterable[str] | None = None, **fields: Any) -> None:
    amend(path.parent, **fields)
    manifest = read_manifest(path.parent)
    manifest.files[path.name] = file_digest(path)
    if features is not None:
        manifest.features[path.stem] = list(features)
    write_manifest(path.parent, manifest)


def save_network(
    model: torch.nn.Module, samples: Sequence[Inputs], path: Path, features: Iterable[str], in_bytes: bool = False
) -> None:
    """Write a network that takes any number of rows. With `in_bytes` it multiplies in 8 bits, scaled to the samples."""
    example = samples[0]
    with torch.no_grad(), warnings.catch_warnings(action="ignore"):
        # Half the bits lose nothing measurable, and let the file pack to half the size.
        for parameter in model.parameters():
            parameter.copy_(parameter.bfloat16().float())
        torch.onnx.export(
            model.eval(),
            tuple(example.values()),
            str(path),
            input_names=list(example),
            output_names=["output"],
            dynamic_axes={
                name: {axis: f"{name}_{axis}" for axis in range(tensor.dim() if name == "groups" else 1)}
                for name, tensor in example.items()
            },
            dynamo=False,
        )
    if in_bytes:
        # One bit of each weight stays unused, since older processors would overflow.
        quantize_dynamic(path, path, ["MatMul"], per_channel=True, reduce_range=True, weight_type=QuantType.QInt8)
        _fix_scales(path, samples)
        streamline(path)
    record(path, features)


def _fix_scales(path: Path, samples: Sequence[Inputs]) -> None:
    """Scales that follow each batch's values would let a batch change a result, so fix them at their usual values."""
    model, probe = onnx.load(path), onnx.load(path)
    nodes = [node for node in model.graph.node if node.op_type == "DynamicQuantizeLinear"]
    names = [name for node in nodes for name in node.output[1:]]
    probe.graph.output.extend(onnx.ValueInfoProto(name=name) for name in names)
    session = InferenceSession(probe.SerializeToString(), providers=["CPUExecutionProvider"])
    seen = [session.run(names, {name: tensor.numpy() for name, tensor in sample.items()}) for sample in samples]
    for name, values in zip(names, zip(*seen, strict=True), strict=True):
        model.graph.initializer.append(onnx.numpy_helper.from_array(np.array(np.mean(values), values[0].dtype), name))
    for node in nodes:
        node.op_type = "QuantizeLinear"
        node.input.extend(node.output[1:])
        del node.output[1:]
    onnx.save(model, path)

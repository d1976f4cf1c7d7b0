"""Rewrite an 8-bit network so that it moves fewer bytes, for the same answers."""

from collections.abc import Iterable
from functools import cache
from pathlib import Path

import onnx
from onnx import GraphProto, NodeProto
from onnx.helper import make_node, make_opsetid

_RUNTIME_DOMAIN = "com.microsoft"


def streamline(path: Path) -> None:
    """The scales must be fixed already."""
    model = onnx.load(path)
    if any(node.domain == _RUNTIME_DOMAIN for node in model.graph.node):
        return
    for rewrite in (_quantise_early, _fuse_products):
        nodes = _needed(rewrite(list(model.graph.node)), model.graph)
        del model.graph.node[:]
        model.graph.node.extend(nodes)
    if all(each.domain != _RUNTIME_DOMAIN for each in model.opset_import):
        model.opset_import.append(make_opsetid(_RUNTIME_DOMAIN, 1))
    onnx.save(model, path)


def _quantise_early(nodes: list[NodeProto]) -> list[NodeProto]:
    """Round to bytes before values are cut up and joined. The tagger then rounds each once, and not three times."""
    maker = {name: node for node in nodes for name in node.output}
    written: list[NodeProto] = []

    @cache
    def in_bytes(name: str, scale: str, zero: str) -> str:
        node, output = maker.get(name), f"{name}/by/{scale}"
        if node is None or node.op_type not in ("Concat", "Slice", "Flatten"):
            written.append(make_node("QuantizeLinear", [name, scale, zero], [output]))
            return output
        values = len(node.input) if node.op_type == "Concat" else 1
        inputs = [*(in_bytes(each, scale, zero) for each in node.input[:values]), *node.input[values:]]
        written.append(make_node(node.op_type, inputs, [output]))
        written[-1].attribute.extend(node.attribute)
        return output

    for node in nodes:
        if node.op_type == "QuantizeLinear":
            node = make_node("Identity", [in_bytes(*node.input)], node.output)
        written.append(node)
    return written


def _fuse_products(nodes: list[NodeProto]) -> list[NodeProto]:
    """A product, its scaling and its bias become one step. ONNX Runtime does so itself only where scales vary."""
    maker = {name: node for node in nodes for name in node.output}

    def made_by(name: str, kind: str) -> NodeProto | None:
        return maker[name] if name in maker and maker[name].op_type == kind else None

    def fused(node: NodeProto) -> NodeProto:
        for scaled, bias in (node.input, reversed(node.input)) if node.op_type == "Add" else ():
            if (
                bias not in maker
                and (scaling := made_by(scaled, "Mul"))
                and (cast := made_by(scaling.input[0], "Cast"))
                and (product := made_by(cast.input[0], "MatMulInteger"))
            ):
                inputs = [*product.input[:2], *maker[scaling.input[1]].input, *product.input[2:], bias]
                return make_node("MatMulIntegerToFloat", inputs, node.output, domain=_RUNTIME_DOMAIN)
        return node

    return [fused(node) for node in nodes]


def _needed(nodes: Iterable[NodeProto], graph: GraphProto) -> list[NodeProto]:
    wanted, kept = {output.name for output in graph.output}, []
    for node in reversed(list(nodes)):
        if not wanted.isdisjoint(node.output):
            wanted.update(node.input)
            kept.append(NodeProto.FromString(node.SerializeToString()))
    return kept[::-1]

import numpy as np
import pytest

from vinculum.models.manifest import FORMAT, Manifest, write_manifest
from vinculum.models.network import Network

pytestmark = pytest.mark.training


def test_a_streamlined_tagger_answers_the_same_with_no_separate_scaling(tmp_path, monkeypatch):
    import onnx
    import torch

    from training import saving
    from training.streamlining import streamline
    from training.tagger import Tagger

    torch.manual_seed(0)
    inputs = {
        "vectors": torch.randint(-20, 20, (50, 16), dtype=torch.int8),
        "hashed": torch.randint(0, 4, (50, 5)),
        "is_token": (torch.rand(50, 1) > 0.1).float(),
    }
    path, arrays = tmp_path / "tagger.onnx", {name: tensor.numpy() for name, tensor in inputs.items()}
    write_manifest(tmp_path, Manifest(FORMAT))
    monkeypatch.setattr(saving, "streamline", lambda _: None)
    saving.save_network(Tagger(16), [inputs], path, [], in_bytes=True)
    before = Network(path)(**arrays)

    streamline(path)
    np.testing.assert_allclose(Network(path)(**arrays), before, atol=1e-6)
    assert "MatMulInteger" not in {node.op_type for node in onnx.load(path).graph.node}

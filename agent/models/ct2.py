"""Converts Whisper and BERT checkpoints to CTranslate2 int8; the stock converter needs torch."""

import shutil
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
from ctranslate2.specs import WhisperSpec, common_spec, transformer_spec
from numpy.typing import NDArray
from safetensors.numpy import save_file

from agent.models.checkpoint import Checkpoint


class _Filler:
    def __init__(self, weights: Checkpoint, adapters: Mapping[str, NDArray[Any]]) -> None:
        self._weights = weights
        self._adapters = adapters

    def linear(self, spec: Any, *names: str) -> None:
        """Several names are fused into one matrix, as CTranslate2 wants for attention."""
        matrices = [self._matrix(name) for name in names]
        spec.weight = np.concatenate(matrices)
        spec.bias = np.concatenate(
            [
                self._weights[f"{name}.bias"]
                if f"{name}.bias" in self._weights
                else np.zeros(len(matrix), np.float32)
                for name, matrix in zip(names, matrices, strict=True)
            ]
        )

    def norm(self, spec: Any, name: str) -> None:
        spec.gamma, spec.beta = self._weights[f"{name}.weight"], self._weights[f"{name}.bias"]

    def _matrix(self, name: str) -> NDArray[np.float32]:
        matrix = self._weights[f"{name}.weight"]
        if f"{name}.up" not in self._adapters:
            return matrix
        up, down = (self._adapters[f"{name}.{half}"].astype(np.float32) for half in ("up", "down"))
        return np.asarray(matrix + up @ down)


def convert_whisper(source: Path, target: Path) -> None:
    if (source / "model.bin").exists():
        shutil.copytree(source, target, dirs_exist_ok=True)
        return
    weights = Checkpoint(source, "whisper")
    fill, config = _Filler(weights, {}), weights.config
    spec = WhisperSpec(
        config["encoder_layers"],
        config["encoder_attention_heads"],
        config["decoder_layers"],
        config["decoder_attention_heads"],
    )
    fill.linear(spec.encoder.conv1, "model.encoder.conv1")
    fill.linear(spec.encoder.conv2, "model.encoder.conv2")
    for half, name in (spec.encoder, "model.encoder"), (spec.decoder, "model.decoder"):
        half.position_encodings.encodings = weights[f"{name}.embed_positions.weight"]
        fill.norm(half.layer_norm, f"{name}.layer_norm")
        for number, layer in enumerate(half.layer):
            at = f"{name}.layers.{number}"
            fill.linear(
                layer.self_attention.linear[0], *(f"{at}.self_attn.{p}_proj" for p in "qkv")
            )
            fill.linear(layer.self_attention.linear[1], f"{at}.self_attn.out_proj")
            fill.norm(layer.self_attention.layer_norm, f"{at}.self_attn_layer_norm")
            fill.linear(layer.ffn.linear_0, f"{at}.fc1")
            fill.linear(layer.ffn.linear_1, f"{at}.fc2")
            fill.norm(layer.ffn.layer_norm, f"{at}.final_layer_norm")
            if half is spec.decoder:
                cross = f"{at}.encoder_attn"
                fill.linear(layer.attention.linear[0], f"{cross}.q_proj")
                fill.linear(layer.attention.linear[1], f"{cross}.k_proj", f"{cross}.v_proj")
                fill.linear(layer.attention.linear[2], f"{cross}.out_proj")
                fill.norm(layer.attention.layer_norm, f"{cross}_layer_norm")
    spec.decoder.embeddings.weight = weights["model.decoder.embed_tokens.weight"]
    spec.decoder.projection.weight = spec.decoder.embeddings.weight
    generation = weights.json("generation_config.json")
    spec.config.suppress_ids = generation.get("suppress_tokens") or []
    spec.config.suppress_ids_begin = generation.get("begin_suppress_tokens") or []
    spec.config.lang_ids = sorted(generation.get("lang_to_id", {}).values())
    spec.config.alignment_heads = generation.get("alignment_heads", [])
    _save(spec, weights, target)


def convert_bert(
    source: Path, target: Path, adapters: Mapping[str, NDArray[Any]], layers: int | None = None
) -> None:
    """`adapters` holds low-rank updates, NAME.up and NAME.down, which are merged in."""
    _convert_encoder(Checkpoint(source, "bert"), target, adapters, layers)


def convert_reranker(source: Path, target: Path) -> None:
    """An XLM-R cross-encoder. CTranslate2 runs its encoder, and NumPy the head."""
    weights = Checkpoint(source, "xlm-roberta", prefix="roberta.")
    _convert_encoder(weights, target, {}, first_position=weights.config["pad_token_id"] + 1)
    names = (f"{layer}.{part}" for layer in ("dense", "out_proj") for part in ("weight", "bias"))
    save_file({name: weights[f"classifier.{name}"] for name in names}, target / "head.safetensors")


def _convert_encoder(
    weights: Checkpoint,
    target: Path,
    adapters: Mapping[str, NDArray[Any]],
    layers: int | None = None,
    first_position: int = 0,
) -> None:
    fill, config = _Filler(weights, adapters), weights.config
    encoder = transformer_spec.TransformerEncoderSpec(
        layers or config["num_hidden_layers"],
        config["num_attention_heads"],
        pre_norm=False,
        activation=common_spec.Activation.GELU,
        layernorm_embedding=True,
    )
    encoder.scale_embeddings = False
    encoder.embeddings[0].weight = weights["embeddings.word_embeddings.weight"]
    # Every token has type 0, so that vector folds into the positions.
    encoder.position_encodings.encodings = (
        weights["embeddings.position_embeddings.weight"][first_position:]
        + weights["embeddings.token_type_embeddings.weight"][0]
    )
    fill.norm(encoder.layernorm_embedding, "embeddings.LayerNorm")
    for number, layer in enumerate(encoder.layer):
        at = f"encoder.layer.{number}"
        parts = (f"{at}.attention.self.{part}" for part in ("query", "key", "value"))
        fill.linear(layer.self_attention.linear[0], *parts)
        fill.linear(layer.self_attention.linear[1], f"{at}.attention.output.dense")
        fill.norm(layer.self_attention.layer_norm, f"{at}.attention.output.LayerNorm")
        fill.linear(layer.ffn.linear_0, f"{at}.intermediate.dense")
        fill.linear(layer.ffn.linear_1, f"{at}.output.dense")
        fill.norm(layer.ffn.layer_norm, f"{at}.output.LayerNorm")
    spec = transformer_spec.TransformerEncoderModelSpec(encoder)
    spec.config.layer_norm_epsilon = config["layer_norm_eps"]
    _save(spec, weights, target)


def _save(spec: Any, weights: Checkpoint, target: Path) -> None:
    spec.register_vocabulary(weights.vocabulary())
    spec.validate()
    spec.optimize(quantization="int8")
    spec.save(str(target))
    shutil.copyfile(weights.folder / "tokenizer.json", target / "tokenizer.json")

"""Converts a SmolLM2-style Llama checkpoint to a quantized GGUF file."""

from pathlib import Path

import gguf
import numpy as np
from numpy.typing import NDArray

from agent.models.checkpoint import Checkpoint
from executors.errors import SaysoError

QUANTIZATIONS = ("Q4_0", "Q8_0")


def convert_llama(source: Path, file: Path, quantization: str) -> None:
    weights = Checkpoint(source, "llama")
    writer = gguf.GGUFWriter(file, "llama", use_temp_file=True)
    _describe_model(writer, weights)
    _describe_tokenizer(writer, weights)
    config = weights.config
    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"])
    heads = {"q_proj": config["num_attention_heads"], "k_proj": config["num_key_value_heads"]}
    for name, (_, gguf_name) in names.mapping.items():
        if f"{name}.weight" not in weights:
            continue
        tensor = weights[f"{name}.weight"]
        if count := heads.get(name.rpartition(".")[2]):
            tensor = _interleave_rotary_halves(tensor, count)
        if tensor.ndim == 1:
            kind = "F32"
        else:
            # The embedding also scores the output, where four bits cost the most accuracy.
            kind = quantization if gguf_name.startswith("blk.") else "Q8_0"
        stored = gguf.GGMLQuantizationType[kind]
        writer.add_tensor(f"{gguf_name}.weight", gguf.quantize(tensor, stored), raw_dtype=stored)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()


def _interleave_rotary_halves(matrix: NDArray[np.float32], heads: int) -> NDArray[np.float32]:
    """transformers rotates a head's two halves; llama.cpp rotates neighbouring rows."""
    return matrix.reshape(heads, 2, -1, matrix.shape[1]).swapaxes(1, 2).reshape(matrix.shape)


def _describe_model(writer: gguf.GGUFWriter, weights: Checkpoint) -> None:
    config = weights.config
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_head_count(config["num_attention_heads"])
    writer.add_head_count_kv(config["num_key_value_heads"])
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])
    writer.add_rope_freq_base(config["rope_theta"])


def _describe_tokenizer(writer: gguf.GGUFWriter, weights: Checkpoint) -> None:
    tokenizer = weights.json("tokenizer.json")
    splitters = (tokenizer.get("pre_tokenizer") or {}).get("pretokenizers", [])
    if [splitter["type"] for splitter in splitters] != ["Digits", "ByteLevel"]:
        raise SaysoError("Only SmolLM2 models are converted. For another model, name its GGUF.")
    tokens = weights.vocabulary()
    special = {token["content"] for token in tokenizer["added_tokens"]}
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("smollm")
    writer.add_token_list(tokens)
    writer.add_token_types(
        [gguf.TokenType.CONTROL if token in special else gguf.TokenType.NORMAL for token in tokens]
    )
    merges = tokenizer["model"]["merges"]
    writer.add_token_merges([pair if isinstance(pair, str) else " ".join(pair) for pair in merges])
    writer.add_bos_token_id(weights.config["bos_token_id"])
    writer.add_eos_token_id(weights.config["eos_token_id"])
    writer.add_add_bos_token(False)
    writer.add_chat_template(weights.json("tokenizer_config.json")["chat_template"])

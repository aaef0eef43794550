"""Download a SmolLM2 checkpoint and convert it to the 8-bit GGUF file that llama.cpp serves.

usage: convert.py REPOSITORY OUTPUT_FILE

llama.cpp's own converter handles every architecture, at the price of
installing PyTorch and transformers.
"""

import json
import shutil
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import gguf
import numpy as np
from huggingface_hub import snapshot_download
from numpy.typing import NDArray

Tensor = NDArray[np.float32]


def read_tensors(path: Path) -> Iterator[tuple[str, Tensor]]:
    """Read a safetensors file of bfloat16, which is the upper half of a float32."""
    with path.open("rb") as file:
        header_size = int.from_bytes(file.read(8), "little")
        header = json.loads(file.read(header_size))
        header.pop("__metadata__", None)
        for name, entry in header.items():
            if entry["dtype"] != "BF16":
                raise ValueError(f"{name} is {entry['dtype']}, not BF16")
            begin, end = entry["data_offsets"]
            file.seek(8 + header_size + begin)
            halves = np.frombuffer(file.read(end - begin), dtype="<u2")
            yield name, (halves.astype(np.uint32) << 16).view(np.float32).reshape(entry["shape"])


def interleave_heads(weights: Tensor, heads: int) -> Tensor:
    """llama.cpp rotates neighbouring rows of a head; the checkpoint pairs its two halves."""
    return weights.reshape(heads, 2, -1, weights.shape[1]).swapaxes(1, 2).reshape(weights.shape)


def add_dimensions(writer: gguf.GGUFWriter, config: dict[str, Any]) -> None:
    writer.add_file_type(gguf.LlamaFileType.MOSTLY_Q8_0)
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_head_count(config["num_attention_heads"])
    writer.add_head_count_kv(config["num_key_value_heads"])
    writer.add_rope_freq_base(config["rope_theta"])
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])


def add_vocabulary(
    writer: gguf.GGUFWriter, config: dict[str, Any], tokenizer: dict[str, Any]
) -> None:
    vocabulary = tokenizer["model"]["vocab"]
    tokens = sorted(vocabulary, key=vocabulary.get)
    special = {token["content"] for token in tokenizer["added_tokens"]}

    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("smollm")
    writer.add_token_list(tokens)
    writer.add_token_types(
        [gguf.TokenType.CONTROL if token in special else gguf.TokenType.NORMAL for token in tokens]
    )
    writer.add_token_merges(tokenizer["model"]["merges"])
    writer.add_bos_token_id(config["bos_token_id"])
    writer.add_eos_token_id(config["eos_token_id"])
    writer.add_add_bos_token(False)


def add_weights(writer: gguf.GGUFWriter, config: dict[str, Any], path: Path) -> None:
    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"])
    for name, weights in read_tensors(path):
        if name.endswith("q_proj.weight"):
            weights = interleave_heads(weights, config["num_attention_heads"])
        elif name.endswith("k_proj.weight"):
            weights = interleave_heads(weights, config["num_key_value_heads"])

        gguf_name = names.get_name(name, try_suffixes=[".weight"])
        if gguf_name is None:
            raise ValueError(f"{name} is not a tensor of a Llama model")
        kind = gguf.GGMLQuantizationType.Q8_0 if weights.ndim > 1 else gguf.GGMLQuantizationType.F32
        writer.add_tensor(gguf_name, gguf.quantize(weights, kind), raw_dtype=kind)


def convert(checkpoint: Path, output: Path) -> None:
    config = json.loads((checkpoint / "config.json").read_bytes())
    writer = gguf.GGUFWriter(output, "llama", use_temp_file=True)
    add_dimensions(writer, config)
    add_vocabulary(writer, config, json.loads((checkpoint / "tokenizer.json").read_bytes()))
    add_weights(writer, config, checkpoint / "model.safetensors")
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()


def main(repository: str, output: Path) -> None:
    """Work beside the output, so that a broken download resumes and no half file is served."""
    checkpoint = output.with_suffix(".download")
    files = ["config.json", "tokenizer.json", "model.safetensors"]
    snapshot_download(repository, local_dir=checkpoint, allow_patterns=files)
    print(f"Converting it to {output}", file=sys.stderr)
    convert(checkpoint, checkpoint / output.name)
    (checkpoint / output.name).rename(output)
    shutil.rmtree(checkpoint)


if __name__ == "__main__":
    main(sys.argv[1], Path(sys.argv[2]))

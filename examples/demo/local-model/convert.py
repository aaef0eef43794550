"""Download a SmolLM3 checkpoint into a directory, and convert it to model.gguf there.

usage: convert.py REPOSITORY DIRECTORY

Ollama runs this architecture, but does not import it from safetensors.
llama.cpp's converter does, at the price of installing PyTorch and transformers.
"""

import json
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import gguf
import numpy as np
from gguf import GGMLQuantizationType, TokenType
from huggingface_hub import snapshot_download
from numpy.typing import NDArray
from tqdm import tqdm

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
    """Ollama rotates neighbouring rows of a head; the checkpoint pairs its two halves."""
    return weights.reshape(heads, 2, -1, weights.shape[1]).swapaxes(1, 2).reshape(weights.shape)


def add_dimensions(writer: gguf.GGUFWriter, config: dict[str, Any]) -> None:
    writer.add_file_type(gguf.LlamaFileType.MOSTLY_Q4_0)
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
    added = tokenizer["added_tokens"]
    vocabulary = tokenizer["model"]["vocab"] | {token["content"]: token["id"] for token in added}
    tokens = sorted(vocabulary, key=vocabulary.get)
    # A control token is left out of a reply, and <tool_call> must stay in it.
    types = {
        token["content"]: TokenType.CONTROL if token["special"] else TokenType.USER_DEFINED
        for token in added
    }

    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("smaug-bpe")
    writer.add_token_list(tokens)
    writer.add_token_types([types.get(token, TokenType.NORMAL) for token in tokens])
    writer.add_token_merges([" ".join(pair) for pair in tokenizer["model"]["merges"]])
    writer.add_bos_token_id(config["bos_token_id"])
    writer.add_eos_token_id(config["eos_token_id"])
    writer.add_add_bos_token(False)


def precision(name: str, weights: Tensor) -> GGMLQuantizationType:
    """The feed-forward weights are most of the model, so they alone go down to 4 bits."""
    if weights.ndim == 1:
        return GGMLQuantizationType.F32
    return GGMLQuantizationType.Q4_0 if ".mlp." in name else GGMLQuantizationType.Q8_0


def add_weights(writer: gguf.GGUFWriter, config: dict[str, Any], checkpoint: Path) -> None:
    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.SMOLLM3, config["num_hidden_layers"])
    index = json.loads((checkpoint / "model.safetensors.index.json").read_bytes())["weight_map"]
    files = sorted(set(index.values()))
    tensors = (tensor for file in files for tensor in read_tensors(checkpoint / file))

    for name, weights in tqdm(tensors, "Converting", total=len(index), unit="tensor"):
        if name.endswith("q_proj.weight"):
            weights = interleave_heads(weights, config["num_attention_heads"])
        elif name.endswith("k_proj.weight"):
            weights = interleave_heads(weights, config["num_key_value_heads"])

        gguf_name = names.get_name(name, try_suffixes=[".weight"])
        if gguf_name is None:
            raise ValueError(f"{name} is not a tensor of a SmolLM3 model")
        kind = precision(name, weights)
        writer.add_tensor(gguf_name, gguf.quantize(weights, kind), raw_dtype=kind)


def convert(checkpoint: Path) -> None:
    config = json.loads((checkpoint / "config.json").read_bytes())
    writer = gguf.GGUFWriter(checkpoint / "model.gguf", "smollm3")
    add_dimensions(writer, config)
    add_vocabulary(writer, config, json.loads((checkpoint / "tokenizer.json").read_bytes()))
    add_weights(writer, config, checkpoint)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()


def main(repository: str, checkpoint: Path) -> None:
    files = ["config.json", "tokenizer.json", "model*.safetensors", "model.safetensors.index.json"]
    snapshot_download(repository, local_dir=checkpoint, allow_patterns=files)
    convert(checkpoint)


if __name__ == "__main__":
    main(sys.argv[1], Path(sys.argv[2]))

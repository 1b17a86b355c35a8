"""Downloads SmolLM2 and writes it as 8-bit GGUF: `convert.py OUT.gguf`.

llama.cpp's own converter needs PyTorch and is not in its conda package. This one knows only what
SmolLM2 uses: the Llama layout, bfloat16 weights and one safetensors file.
"""

import json
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import gguf
import numpy as np
from huggingface_hub import hf_hub_download
from numpy.typing import NDArray

REPOSITORY = "HuggingFaceTB/SmolLM2-360M-Instruct"
Weights = NDArray[np.float32]


def describe_model(writer: gguf.GGUFWriter, config: dict[str, Any]) -> None:
    writer.add_name(REPOSITORY.partition("/")[2])
    writer.add_file_type(gguf.LlamaFileType.MOSTLY_Q8_0)
    writer.add_quantization_version(gguf.GGML_QUANT_VERSION)
    writer.add_rope_dimension_count(config["hidden_size"] // config["num_attention_heads"])
    for key, add in {
        "hidden_size": writer.add_embedding_length,
        "intermediate_size": writer.add_feed_forward_length,
        "max_position_embeddings": writer.add_context_length,
        "num_attention_heads": writer.add_head_count,
        "num_hidden_layers": writer.add_block_count,
        "num_key_value_heads": writer.add_head_count_kv,
        "rms_norm_eps": writer.add_layer_norm_rms_eps,
        "rope_theta": writer.add_rope_freq_base,
        "bos_token_id": writer.add_bos_token_id,
        "eos_token_id": writer.add_eos_token_id,
    }.items():
        add(config[key])


def describe_tokens(writer: gguf.GGUFWriter, tokenizer: dict[str, Any]) -> None:
    by_id = {number: token for token, number in tokenizer["model"]["vocab"].items()}
    kinds = [gguf.TokenType.NORMAL] * len(by_id)
    for added in tokenizer["added_tokens"]:
        if added["special"]:
            kinds[added["id"]] = gguf.TokenType.CONTROL
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("smollm")
    writer.add_token_list([by_id[number] for number in range(len(by_id))])
    writer.add_token_types(kinds)
    writer.add_token_merges(tokenizer["model"]["merges"])
    writer.add_add_bos_token(False)


def tensors(path: Path) -> Iterator[tuple[str, Weights]]:
    with path.open("rb") as file:
        header = json.loads(file.read(int.from_bytes(file.read(8), "little")))
        data_start = file.tell()
        for name, tensor in header.items():
            if name == "__metadata__":
                continue
            if tensor["dtype"] != "BF16":
                raise SystemExit(f"{name} is {tensor['dtype']}, and only BF16 is converted")
            begin, end = tensor["data_offsets"]
            file.seek(data_start + begin)
            # A bfloat16 is the upper half of a float32.
            halves = np.zeros(((end - begin) // 2, 2), "<u2")
            halves[:, 1] = np.frombuffer(file.read(end - begin), "<u2")
            yield name, halves.view("<f4").reshape(tensor["shape"])


def interleaved(weights: Weights, head_size: int) -> Weights:
    """Transformers rotates row i of a head with row i + half; llama.cpp, with its neighbour."""
    rows = np.arange(len(weights))
    place = rows % head_size
    return weights[rows - place + place // 2 + place % 2 * (head_size // 2)]


def convert(folder: str, out: Path) -> None:
    def fetch(name: str) -> Path:
        return Path(hf_hub_download(REPOSITORY, name, local_dir=folder))

    config = json.loads(fetch("config.json").read_bytes())
    writer = gguf.GGUFWriter(out, "llama")
    describe_model(writer, config)
    describe_tokens(writer, json.loads(fetch("tokenizer.json").read_bytes()))
    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"])
    eight_bits = gguf.GGMLQuantizationType.Q8_0
    for name, weights in tensors(fetch("model.safetensors")):
        if name.endswith(("q_proj.weight", "k_proj.weight")):
            weights = interleaved(weights, config["hidden_size"] // config["num_attention_heads"])
        known_as = f"{names[name.removesuffix('.weight')]}.weight"
        if weights.ndim == 2:
            writer.add_tensor(known_as, gguf.quantize(weights, eight_bits), raw_dtype=eight_bits)
        else:
            writer.add_tensor(known_as, weights)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()


if __name__ == "__main__":
    target = Path(sys.argv[1])
    with tempfile.TemporaryDirectory(dir=target.parent) as scratch:
        unfinished = Path(scratch, target.name)
        convert(scratch, unfinished)
        unfinished.rename(target)

"""Run and time Cairn's embedding model in ONNX Runtime, on one thread.

Each line of standard input is a JSON request, and gets one line of JSON:

    {"texts": ["how do I deploy"], "tokens": [16, 128], "repeat": 5, "vectors": true}
    {"results": [{"ids": [101, ...], "ms": 3.9, "cpu_ms": 3.9, "vector": [...]}, ...]}

Every key is optional; "max_tokens" cuts each text. There is a result for each text, then
for a made-up text of each token count. Times are medians, and cover the model alone: not
tokenizing or pooling.
Start it through onnx.sh, which installs what it needs.
"""

import argparse
import hashlib
import json
import os
import statistics
import sys
import time
import urllib.request
from pathlib import Path
from typing import Any

import numpy as np
import onnxruntime  # type: ignore[import, unused-ignore]
from tokenizers import Tokenizer  # type: ignore[import, unused-ignore]

MAX_TOKENS = 256
MODELS = {"int8": "onnx/model_quantized.onnx", "fp32": "onnx/model.onnx"}
SHA256 = {
    "onnx/model_quantized.onnx": "afdb6f1a0e45b715d0bb9b11772f032c399babd23bfc31fed1c170afc848bdb1",
    "onnx/model.onnx": "759c3cd2b7fe7e93933ad23c4c9181b7396442a2ed746ec7c1d46192c469c46e",
    "tokenizer.json": "da0e79933b9ed51798a3ae27893d3c5fa4a201126cef75586296df9b4d2c62a0",
}


def fetch(cache: Path, name: str) -> str:
    """Return the path of one of the model's files, downloading it the first time."""
    path = cache / name
    if not path.exists():
        endpoint = os.environ.get("HF_ENDPOINT", "https://huggingface.co").rstrip("/")
        url = f"{endpoint}/Xenova/all-MiniLM-L6-v2/resolve/main/{name}"
        with urllib.request.urlopen(url, timeout=300) as response:
            data = response.read()
        if hashlib.sha256(data).hexdigest() != SHA256[name]:
            sys.exit(f"{url} is not the file that this benchmark expects")
        path.parent.mkdir(parents=True, exist_ok=True)
        partial = path.with_suffix(f".{os.getpid()}")
        partial.write_bytes(data)
        partial.replace(path)
    return str(path)


class Encoder:
    """The model and its tokenizer."""

    def __init__(self, cache: Path, model: str) -> None:
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = options.inter_op_num_threads = 1
        self.session = onnxruntime.InferenceSession(
            fetch(cache, MODELS[model]), options, providers=["CPUExecutionProvider"]
        )
        self.tokenizer = Tokenizer.from_file(fetch(cache, "tokenizer.json"))
        self.tokenizer.no_padding()
        self.tokenizer.enable_truncation(MAX_TOKENS)
        self.run("warm up", repeat=3, with_vector=False)

    def run(self, text: str, repeat: int, with_vector: bool) -> dict[str, Any]:
        """Embed text repeatedly, and return its result."""
        ids = np.array([self.tokenizer.encode(text).ids], dtype=np.int64)
        inputs = {
            "input_ids": ids,
            "attention_mask": np.ones_like(ids),
            "token_type_ids": np.zeros_like(ids),
        }
        wall, cpu = [], []
        for _ in range(repeat):
            cpu_start, start = time.thread_time(), time.perf_counter()
            states = self.session.run(None, inputs)[0]
            wall.append(time.perf_counter() - start)
            cpu.append(time.thread_time() - cpu_start)
        result = {
            "ids": ids[0].tolist(),
            "ms": 1000 * statistics.median(wall),
            "cpu_ms": 1000 * statistics.median(cpu),
        }
        if with_vector:
            mean = states[0].mean(axis=0)
            result["vector"] = (mean / np.linalg.norm(mean)).tolist()
        return result


def main() -> None:
    """Answer requests until standard input ends."""
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument(
        "--cache", type=Path, required=True, help="folder for the model's files"
    )
    parser.add_argument("--model", choices=MODELS, default="int8")
    arguments = parser.parse_args()
    encoder = Encoder(arguments.cache, arguments.model)
    for line in sys.stdin.buffer:
        request = json.loads(line)
        encoder.tokenizer.enable_truncation(request.get("max_tokens", MAX_TOKENS))
        made_up = ["word " * (count - 2) for count in request.get("tokens", [])]
        results = [
            encoder.run(
                text, max(1, request.get("repeat", 1)), request.get("vectors", False)
            )
            for text in request.get("texts", []) + made_up
        ]
        print(json.dumps({"results": results}), flush=True)


if __name__ == "__main__":
    main()

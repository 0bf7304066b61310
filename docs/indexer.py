"""Keep a Chroma collection in step with an output folder: `indexer.py OUTPUT INDEX [QUESTION]`."""

import os
import sys
from collections.abc import Iterator
from functools import cache
from itertools import chain, islice
from typing import Any

# Both libraries decide as they load whether to send usage reports.
os.environ.update(ORT_DISABLE_TELEMETRY="1", HF_HUB_DISABLE_TELEMETRY="1")

import chromadb
import numpy as np
from chromadb import Collection
from huggingface_hub import hf_hub_download
from numpy.typing import NDArray
from onnxruntime import InferenceSession
from tokenizers import Tokenizer

import describe_batch

MODEL = "Xenova/all-MiniLM-L6-v2"


def synced(output: str, index: str) -> Collection:
    client = chromadb.PersistentClient(index, chromadb.Settings(anonymized_telemetry=False))
    collection = client.get_or_create_collection("images", embedding_function=None)
    state, kept = describe_batch.status(output), collection.metadata or {}
    since = kept.get("cursor", kept.get("run")) if kept.get("store_id") == state.store_id else 0
    try:
        changes = _started(since, output)
    except describe_batch.SetupError:  # the folder has been restored from an older copy
        since, changes = 0, _started(0, output)
    if not since:
        client.delete_collection("images")
        collection = client.create_collection("images", embedding_function=None)

    while batch := list(islice(changes, 32)):
        if gone := [change["id"] for change in batch if change["op"] == "delete"]:
            collection.delete(gone)
        if chunks := [change for change in batch if change["op"] == "upsert"]:
            texts = [chunk["text"] for chunk in chunks]
            ids = [chunk["id"] for chunk in chunks]
            collection.delete(ids)  # Chroma's upsert would keep a column that has been removed
            collection.add(ids, embed(texts), [chunk["metadata"] for chunk in chunks], texts)
    # The cursor moves last: after a crash the same changes come again, and do no harm.
    collection.modify(
        metadata={"store_id": state.store_id, "run": state.run, "cursor": state.cursor}
    )
    return collection


def _started(since: int | str, output: str) -> Iterator[dict[str, Any]]:
    """Raises now, before the index is touched, if the feed refuses."""
    changes = describe_batch.changes(since, output)
    return chain(list(islice(changes, 1)), changes)


def embed(texts: list[str]) -> NDArray[np.float32]:
    tokenizer, model = _embedder()
    encodings = tokenizer.encode_batch(texts)
    ids = np.array([encoding.ids for encoding in encodings])
    mask = np.array([encoding.attention_mask for encoding in encodings])
    inputs = {"input_ids": ids, "attention_mask": mask, "token_type_ids": np.zeros_like(ids)}
    sums = model.run(None, inputs)[0].sum(axis=1, where=mask[..., None] > 0)
    return sums / np.linalg.norm(sums, axis=1, keepdims=True)


@cache
def _embedder() -> tuple[Tokenizer, InferenceSession]:
    tokenizer = Tokenizer.from_file(hf_hub_download(MODEL, "tokenizer.json"))
    tokenizer.enable_truncation(256)
    tokenizer.enable_padding()
    return tokenizer, InferenceSession(hf_hub_download(MODEL, "onnx/model.onnx"))


if __name__ == "__main__":
    output, index, *questions = sys.argv[1:]
    collection = synced(output, index)
    print(f"{collection.count()} chunks, at run {collection.metadata['run']}")
    for question in questions:
        for metadata in collection.query(embed([question]), n_results=3)["metadatas"][0]:
            print(metadata["source"])

# pyright: reportMissingImports=false
"""Reordering hits with a model: a cross-encoder such as MedCPT, or a sentence encoder such as MiniLM."""

import os
import threading
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from huggingface_hub import hf_hub_download
from huggingface_hub.errors import EntryNotFoundError

from ..core.errors import UnavailableError
from ..core.passages import Passage

_MOST_TOKENS = 512
_Model = Callable[[dict[str, Any]], Any]


class Reranker:
    """Runs a model's ONNX file if it has one, and otherwise its weights through PyTorch."""

    def __init__(self, name: str) -> None:
        self._one_at_a_time = threading.Lock()
        try:
            from tokenizers import Tokenizer

            self._tokenizer = Tokenizer.from_file(_file(name, "tokenizer.json"))
            self._model = _onnx_model(name) or _torch_model(name)
        except ImportError as error:
            extra = "rerank-torch" if error.name in ("torch", "transformers") else "rerank"
            raise UnavailableError(
                f"The re-ranker {name} needs {error.name}. Install LiveMedBench with its `{extra}` extra."
            ) from None
        # These libraries share no base class for a model that is missing or damaged.
        except Exception as error:
            cause = str(error).strip().partition("\n")[0]
            raise UnavailableError(
                f"`evidence.reranker` names {name}, which cannot be loaded: {cause}"
            ) from None
        self._tokenizer.enable_truncation(_MOST_TOKENS)
        self._tokenizer.no_padding()
        # A cross-encoder gives a score for a text; a sentence encoder gives a vector for each token.
        self._reads_pairs = self._run("a", "b").ndim == 1

    def reorder(self, query: str, passages: Sequence[Passage]) -> list[Passage]:
        texts = [f"{passage.title}. {passage.text}" for passage in passages]
        with self._one_at_a_time:
            if self._reads_pairs:
                scores = [self._run(query, text)[-1] for text in texts]
            else:
                wanted = self._embed(query)
                scores = [wanted @ self._embed(text) for text in texts]
        return [passages[at] for at in sorted(range(len(passages)), key=lambda at: -scores[at])]

    def _embed(self, text: str) -> Any:
        vector = self._run(text).mean(axis=0)
        return vector / (vector @ vector) ** 0.5

    def _run(self, text: str, pair: str | None = None) -> Any:
        """One text at a time: on a CPU, padding a batch costs more than batching saves."""
        tokens = self._tokenizer.encode(text, pair)
        inputs = {"input_ids": tokens.ids, "attention_mask": tokens.attention_mask}
        return self._model(inputs | {"token_type_ids": tokens.type_ids})[0]


def _file(name: str, file: str) -> str:
    folder = Path(name).expanduser()
    return str((folder / file).resolve(strict=True)) if folder.is_dir() else hf_hub_download(name, file)


def _onnx_model(name: str) -> _Model | None:
    try:
        file = _file(name, "onnx/model.onnx")
    except EntryNotFoundError, FileNotFoundError:
        return None
    # Unless told before it loads, it reports its use to Microsoft.
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"
    import onnxruntime

    session = onnxruntime.InferenceSession(file, providers=["CPUExecutionProvider"])
    return lambda inputs: session.run(
        None, {item.name: [inputs[item.name]] for item in session.get_inputs()}
    )[0]


def _torch_model(name: str) -> _Model:
    import torch
    from transformers import AutoConfig, AutoModel, AutoModelForSequenceClassification

    name = str(Path(name).expanduser())
    scores = "SequenceClassification" in str(AutoConfig.from_pretrained(name).architectures)
    model = (AutoModelForSequenceClassification if scores else AutoModel).from_pretrained(name)

    def run(inputs: dict[str, Any]) -> Any:
        with torch.inference_mode():
            return model(**{key: torch.tensor([ids]) for key, ids in inputs.items()})[0].float().numpy()

    return run

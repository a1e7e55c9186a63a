"""Text embeddings from a sentence-embedding model in ONNX format."""

import hashlib
import os
import re
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import cache
from pathlib import Path

import numpy as np

from indexer.util.arrays import Array
from indexer.util.errors import FormicaryError

MAX_INPUT_TOKENS = 256
MAX_INPUT_CHARACTERS = 8 * MAX_INPUT_TOKENS
_WEIGHT_FILES = ("onnx/model_quantized.onnx", "onnx/model.onnx", "model.onnx")
# The E5 models are trained with these prefixes on queries and on passages.
_E5_NAME, _E5_PREFIXES = re.compile(r"(^|[-_])e5([-_]|$)", re.IGNORECASE), ("query: ", "passage: ")
_MAX_BASELINE_COSINE = 0.2
_UNRELATED_TEXTS = (
    "Knead the dough until it is smooth",
    "The court dismissed the appeal",
    "Restart the server after the update",
    "Glaciers carve deep valleys",
    "She scored in the final minute",
    "Interest rates rose again in May",
    "The violin is tuned in fifths",
    "Take two tablets with water",
    "The empire fell in the fifth century",
    "Every prime above two is odd",
    "Trains leave from the north platform",
    "Prune roses in early spring",
)


class Embedder:
    """An embedding model, loaded from a Hugging Face name or an absolute directory path.

    It is thread-safe and fork-safe: it starts no threads that outlive a call.
    """

    def __init__(self, model: str) -> None:
        # ONNX Runtime reads this variable on import, and would otherwise send telemetry.
        os.environ["ORT_DISABLE_TELEMETRY"] = "1"
        try:
            import onnxruntime
            from tokenizers import Tokenizer, Truncation

            weights, vocabulary = (
                _locate_model_file(model, _WEIGHT_FILES),
                _locate_model_file(model, ["tokenizer.json"]),
            )
        except ImportError as error:
            raise FormicaryError(
                f"Semantic mode needs {error.name}: install Formicary with its `semantic` extra."
            ) from None
        onnxruntime.disable_telemetry_events()
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        try:
            self._session = onnxruntime.InferenceSession(weights, options)
            tokenizer = Tokenizer.from_file(str(vocabulary))
        except Exception as error:  # neither library has a narrower common type
            raise FormicaryError(f"Cannot load the model {model}: {error}") from None
        tokenizer.padding, tokenizer.truncation = None, Truncation(MAX_INPUT_TOKENS)
        self._tokenizer = tokenizer.compile()
        self._input_names = {entry.name for entry in self._session.get_inputs()}
        self.model = model
        with weights.open("rb") as file:
            #: Identifies the weights, even if a different model is published under the same name.
            self.digest = hashlib.file_digest(file, "sha256").hexdigest()[:16]
        self._prefixes = _E5_PREFIXES if _E5_NAME.search(Path(model).name) else ("", "")
        self._center = self._compute_center()
        if any(self._prefixes) or self._center.any():
            self.digest += f"-{len(self._prefixes[0])}-{bool(self._center.any())}"

    def __call__(self, text: str) -> Array:
        """Return the unit-length embedding of the passage `text`."""
        return _normalize_vector(
            self._compute_pooled_vector(self._prefixes[1] + text) - self._center
        )

    def embed_query(self, text: str) -> Array:
        """Return the unit-length embedding of the query `text`."""
        return _normalize_vector(
            self._compute_pooled_vector(self._prefixes[0] + text) - self._center
        )

    def _compute_center(self) -> Array:
        """Return the vector to subtract from every embedding, to correct for anisotropy.

        It is the mean embedding of _UNRELATED_TEXTS if their mean pairwise cosine exceeds
        _MAX_BASELINE_COSINE, and zero otherwise.
        """
        vectors = np.array(
            [self._compute_pooled_vector(self._prefixes[1] + text) for text in _UNRELATED_TEXTS]
        )
        cosines = (vectors @ vectors.T)[np.triu_indices(len(vectors), 1)]
        return np.asarray(vectors.mean(axis=0) * (cosines.mean() > _MAX_BASELINE_COSINE))

    def _compute_pooled_vector(self, text: str) -> Array:
        """Return the mean of the token vectors of `text`, normalized to unit length."""
        # A batch of one needs no padding, and a quantized model's output depends on its batch.
        truncated = text[:MAX_INPUT_CHARACTERS].encode(errors="replace").decode()
        ids = np.array([self._tokenizer.encode(truncated).ids], np.int64)
        inputs = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": 0 * ids}
        tokens = self._session.run(None, {name: inputs[name] for name in self._input_names})[0]
        return _normalize_vector(tokens[0].mean(axis=0))

    def embed_texts(self, texts: Iterable[str]) -> Iterator[Array]:
        """Yield the passage embedding of each of `texts` in order, using one thread per CPU."""
        with ThreadPoolExecutor(os.process_cpu_count()) as executor:
            yield from executor.map(self, texts)

    def is_in_vocabulary(self, word: str) -> bool:
        """Return whether `word` is a single token, and not a sequence of subword tokens."""
        return len(self._tokenizer.encode(word, add_special_tokens=False).ids) == 1


def _normalize_vector(vector: Array) -> Array:
    return np.asarray(vector / np.linalg.norm(vector), np.float32)


@cache
def load_embedder(model: str) -> Embedder:
    """Return the Embedder for `model`, which is loaded once per process."""
    return Embedder(model)


def _locate_model_file(model: str, names: Iterable[str]) -> Path:
    """Return the local path of the first of the files `names` that `model` has.

    Download the file if necessary. The hub is not contacted if one of the files is cached.
    """
    from huggingface_hub import errors, hf_hub_download, try_to_load_from_cache

    names = list(names)
    if Path(model).is_absolute():
        for name in names:
            if Path(model, name).is_file():
                return Path(model, name)
        raise FormicaryError(f"The model directory {model} has no {' or '.join(names)}.")
    # Even with `local_files_only`, the download function may contact the hub.
    for name in names:
        with suppress(ValueError):  # a malformed name, which is reported below
            if isinstance(cached := try_to_load_from_cache(model, name), str):
                return Path(cached)
    for name in names:
        try:
            return Path(hf_hub_download(model, name))
        except Exception as error:  # the hub client, httpx and hf-xet have no narrower common type
            # The client wraps an HTTP or network error in advice to check the connection.
            is_wrapper = isinstance(error, errors.LocalEntryNotFoundError)
            cause = (error.__cause__ or error) if is_wrapper else error
            # A mirror returns 404 without the header with which the hub marks a missing file.
            if not (isinstance(cause, errors.HfHubHTTPError) and cause.response.status_code == 404):
                # A first paragraph, if there are several, only repeats the status code.
                reason = str(cause).split("\n\n", 1)[-1].strip().partition("\n")[0]
                raise FormicaryError(
                    f"Cannot download {name} of the model {model} from Hugging Face: "
                    f"{reason or type(cause).__name__}"
                ) from None
    raise FormicaryError(
        f"Hugging Face has no {' or '.join(names)} for the model {model}. "
        "Check that `semantic.model` names a model in ONNX format."
    )

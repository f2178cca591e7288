"""From a model's name to a GGUF file on this machine."""

from __future__ import annotations

import hashlib
import json
import os
import re
import warnings
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

from promptboard.core.extras import require
from promptboard.core.i18n import comma_list, tr
from promptboard.errors import ConfigError

# Locks and stored replies hold these names, so a name never moves to another model.
BUILT_IN = {
    "local:granite-350m": "ibm-granite/granite-4.0-350m",
    "local:granite-2b": "ibm-granite/granite-3.3-2b-instruct",
    "local": "HuggingFaceTB/SmolLM2-360M-Instruct",
}

# Part of every cached file's name: raise it when the converter's output changes.
_FORMAT = 1
_PREFERRED = ("Q4_K_M", "Q8_0")
_HUB_NAME = re.compile(r"(\w[\w.-]*/(?![\w.-]*\.gguf$)[\w.-]+)(?:/(.+\.gguf)|:([\w.-]+))?", re.ASCII)
_SHARD = re.compile(r"-\d{5}(-of-(\d{5})\.gguf)$")
_SETTINGS = ["config.json", "generation_config.json", "tokenizer.json", "tokenizer_config.json"]
_TEMPLATE = "chat_template.jinja"
_WEIGHTS = re.compile(r"model(-\d+-of-\d+)?\.safetensors")


def resolve(source: str) -> str:
    """The file, folder or repository that ``local:SOURCE`` names. ``local`` alone has an empty source."""
    if not source:
        return BUILT_IN["local"]
    repo = BUILT_IN.get(f"local:{source}")
    if repo is None:
        return source
    if not _contains_model(Path(source)):
        return repo
    warnings.warn(
        tr(
            'local:{source} is the model in "./{source}" here, and not the built-in one. '
            "Write local:./{source} for this one, or local:{repo} for the built-in one.",
            source=source,
            repo=repo,
        ),
        stacklevel=1,
    )
    return source


def _contains_model(path: Path) -> bool:
    try:
        if path.is_dir():
            return any(map(_is_weights, path.iterdir()))
        return bool(_check_gguf(path))
    except (ConfigError, OSError):
        return False


def identity(name: str) -> str:
    """A text that identifies the model. It changes when a file or a folder's model files do."""
    path = Path(os.path.expanduser(name))  # noqa: PTH111 (pathlib's raises for an unknown user)
    if not path.exists():
        return name
    return f"{path.resolve()}@{_digest(_stamps(path)) if path.is_dir() else path.stat().st_mtime_ns}"


def gguf_path(name: str) -> Path:
    """The GGUF file for a file, a folder or a hub repository; downloaded and converted if necessary.

    In a repository of GGUF files, ``owner/repo/file.gguf`` or ``owner/repo:Q8_0`` picks one.
    """
    try:
        if found := _find(name):
            return found
        if (folder := Path(name).expanduser()).is_dir():
            return _convert(folder, _conversion_path(name), name)
        return _download(name)
    except OSError as error:
        raise ConfigError(tr('Can\'t prepare the model "{name}": {error}', name=name, error=error)) from error


def cached_gguf_path(name: str) -> Path | None:
    """What ``gguf_path`` would give, if that takes no download and no conversion."""
    try:
        return _find(name)
    except (ConfigError, OSError, ValueError, RuntimeError):
        return None


def _find(name: str) -> Path | None:
    path = Path(os.path.expanduser(name))  # noqa: PTH111 (pathlib's raises for an unknown user)
    if path.is_file():
        return _check_gguf(path)
    if name and path.is_dir():  # An empty path would be the working folder.
        files = [file.name for file in path.iterdir()]
        if chosen := _choose(files, name):
            return _check_gguf(path / chosen)
        if not any(map(_WEIGHTS.fullmatch, files)):
            raise ConfigError(tr('The folder "{name}" has no GGUF file and no model.safetensors.', name=name))
    elif not _HUB_NAME.fullmatch(name):
        raise ConfigError(
            tr(
                'No model file or folder "{name}". A hub repository is named owner/repo. '
                "The built-in models are {names}.",
                name=name,
                names=comma_list(BUILT_IN),
            )
        )
    elif (pointer := _cache_path(name, ".path")).exists():
        file = Path(pointer.read_text("utf-8"))
        return _check_gguf(file) if all(Path(shard).exists() for shard in _shards(str(file))) else None
    return target if (target := _conversion_path(name)).exists() else None


def _check_gguf(path: Path) -> Path:
    shards = [Path(shard).absolute() for shard in _shards(str(path))]
    for shard in shards:
        with shard.open("rb") as file:
            if file.read(4) != b"GGUF":
                raise ConfigError(
                    tr("{shard} is not a GGUF file. For safetensors, name their folder.", shard=shard)
                )
    return shards[0]


def _shards(file: str) -> list[str]:
    if not (split := _SHARD.search(file)):
        return [file]
    return [f"{file[: split.start()]}-{number + 1:05}{split[1]}" for number in range(int(split[2]) or 1)]


def _choose(files: Iterable[str], name: str, file: str | None = None, tag: str | None = None) -> str | None:
    """The GGUF file that was asked for, else the preferred one; of a split file, the first shard."""
    models = sorted({_shards(f)[0] for f in files if f.endswith(".gguf") and "mmproj" not in f.lower()})
    if file:
        matches = [model for model in models if model == _shards(file)[0]]
    else:
        # The bounds keep F16 from matching BF16, and Q6_K from matching Q6_K_L.
        tags = [rf"(?i)(?<![a-z0-9]){re.escape(each)}(?!\w)" for each in ([tag] if tag else _PREFERRED)]
        matches = [model for pattern in tags for model in models if re.search(pattern, model)]
    if matches or (len(models) <= 1 and not file and not tag):
        return next(iter(matches or models), None)
    raise ConfigError(
        tr(
            '"{name}" doesn\'t pick a GGUF file. Name one of: {names}.',
            name=name,
            names=comma_list(models) or tr("(none)"),
        )
    )


def _download(name: str) -> Path:
    hub, http = require("huggingface_hub", "local"), require("httpx2", "local")
    repo, file, tag = _HUB_NAME.findall(name)[0]
    try:
        files = _list_files(hub, repo)

        def fetch(wanted: list[str]) -> Path:
            return Path(hub.snapshot_download(repo, allow_patterns=wanted))

        if chosen := _choose(files, name, file, tag):
            path = _check_gguf(fetch(_shards(chosen)) / chosen)
            _write_atomically(
                _cache_path(name, ".path"),
                lambda pointer: pointer.write_text(str(path), "utf-8"),
                replace=True,
            )
            return path
        if not (weights := list(filter(_WEIGHTS.fullmatch, files))):
            raise ConfigError(
                tr('"{repo}" has no GGUF file and no model.safetensors. Name a GGUF repository.', repo=repo)
            )
        from promptboard.models.local.convert import check

        check(fetch([*_SETTINGS, _TEMPLATE]), name)
        folder = fetch([*_SETTINGS, _TEMPLATE, *weights])
    except (hub.errors.HfHubHTTPError, hub.errors.HFValidationError) as error:
        status = getattr(getattr(error, "response", None), "status_code", 404)
        raise ConfigError(_refusal_message(name, repo, status)) from error
    except (http.HTTPError, ConnectionError, hub.errors.LocalEntryNotFoundError) as error:
        # The hub's client reports a file that was refused as one that is missing from its cache.
        if isinstance(error.__cause__, hub.errors.HfHubHTTPError):
            raise ConfigError(_refusal_message(name, repo, error.__cause__.response.status_code)) from error
        raise ConfigError(
            tr(
                '"{name}" is not on this machine, and the Hugging Face hub can\'t be reached ({error}). '
                "Connect once to download it, or name a GGUF file.",
                name=name,
                error=error,
            )
        ) from error
    return _convert(folder, _conversion_path(name), name)


def _list_files(hub: Any, repo: str) -> list[str]:
    try:
        return [sibling.rfilename for sibling in hub.model_info(repo, timeout=30).siblings]
    except (json.JSONDecodeError, KeyError, TypeError) as error:
        raise ConfigError(
            tr(
                'The answer of the Hugging Face hub for "{repo}" is not a list of files. '
                "Check HF_ENDPOINT, and whether a proxy asks you to sign in.",
                repo=repo,
            )
        ) from error


def _refusal_message(name: str, repo: str, status: int) -> str:
    others = ", ".join(short for short, each in BUILT_IN.items() if each != repo)
    if repo in BUILT_IN.values() or status not in (401, 403, 404):
        return tr(
            'The Hugging Face hub refused "{repo}" (status {status}). '
            "Try again later, or name another model: {others}.",
            repo=repo,
            status=status,
            others=others,
        )
    return tr(
        '"{name}" is not a file or folder here, and the Hugging Face hub does not offer it. '
        "Check the name; a private or gated repository needs HF_TOKEN. The built-in models are {others}.",
        name=name,
        others=others,
    )


def _convert(folder: Path, target: Path, name: str) -> Path:
    from promptboard.models.local.convert import convert

    _write_atomically(target, lambda partial: convert(folder, partial, name))
    # Conversions of what the folder held earlier would never be used again.
    for stale in set(target.parent.glob(f"{target.name.rsplit('.', 2)[0]}.*.gguf")) - {target}:
        stale.unlink(missing_ok=True)
    return target


def _write_atomically(target: Path, write: Callable[[Path], object], *, replace: bool = False) -> None:
    """Make ``target`` appear whole or not at all."""
    target.parent.mkdir(parents=True, exist_ok=True)
    # One writer at a time and one temporary name: the next writer overwrites what a killed one left.
    partial = target.with_name("unfinished.tmp")
    with require("filelock", "local").FileLock(target.with_name("writer.lock")):
        if target.exists() and not replace:
            return
        try:
            write(partial)
            with partial.open("r+b") as file:
                os.fsync(file.fileno())
            partial.replace(target)
        finally:
            partial.unlink(missing_ok=True)


def _conversion_path(name: str) -> Path:
    """Where a conversion is cached. A folder's is valid only while its files stay as they are."""
    stamps = []
    if (folder := Path(name).expanduser()).is_dir():
        name, stamps = str(folder.resolve()), _stamps(folder)
    return _cache_path(name, f".{_digest((_FORMAT, stamps))}.gguf")


def _stamps(folder: Path) -> list[tuple[str, int, int]]:
    files = [f for f in folder.iterdir() if f.name in (*_SETTINGS, _TEMPLATE) or _is_weights(f)]
    return sorted((file.name, file.stat().st_size, file.stat().st_mtime_ns) for file in files)


def _is_weights(file: Path) -> bool:
    return (file.suffix == ".gguf" or bool(_WEIGHTS.fullmatch(file.name))) and file.is_file()


def _cache_path(name: str, suffix: str) -> Path:
    shared = Path(os.environ.get("XDG_CACHE_HOME") or "~/.cache") / "promptboard"
    cache = Path(os.environ.get("PROMPTBOARD_CACHE") or shared).expanduser().absolute()
    label = re.sub(r"[^\w.-]", "-", Path(name).name)[:60]
    return cache / f"{label}-{_digest(name)}{suffix}"


def _digest(value: object) -> str:
    return hashlib.sha256(repr(value).encode()).hexdigest()[:10]

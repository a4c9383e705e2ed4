"""Every file that lutbench downloads: looked for in $LUTBENCH_ASSETS, then the cache, then online."""

import hashlib
import logging
import os
import re
import shutil
import sys
import time
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from lutbench.errors import LutbenchError
from lutbench.files import atomic_output

log = logging.getLogger(__name__)

FOLDER_VARIABLE = "LUTBENCH_ASSETS"
_LARGE = 2**23  # bytes; a smaller file is checked in a few milliseconds
_TRUSTED_FOR = 24 * 3600  # seconds; a failing disk changes a file and leaves its dates alone


class NotDownloaded(LutbenchError):
    """A file that is needed is not on this machine, and could not be fetched."""


@dataclass(frozen=True)
class Asset:
    """A file at a web address.

    Attributes:
        name: What it is, for messages.
        file: Its place within an assets folder.
        source: Where it comes from.
        size: Its length in bytes, for messages.
        sha256: Its checksum or the start of it; empty if none is pinned.
        text: Leave carriage returns out of the checksum, since git adds and removes them.
    """

    name: str
    file: str
    source: str
    size: int
    sha256: str
    text: bool = False

    def path(self) -> Path:
        """The file on this machine, downloaded on first use. Once it is here, the network is not touched."""
        return self.find() or self._fetch()

    def find(self) -> Path | None:
        """The file, if it is already on this machine."""
        folder = os.environ.get(FOLDER_VARIABLE)
        if folder:
            if not Path(folder).expanduser().is_dir():
                raise LutbenchError(f"{FOLDER_VARIABLE} names '{folder}', which is not a folder")
            own = Path(folder).expanduser() / self.file
            if own.is_file():
                return self._checked(own, "replace it with the published file")
        return self._cached()

    def copy_to(self, folder: Path) -> Path:
        """Put the file where it belongs in an assets folder, for a machine with no network."""
        target = folder / self.file
        if not (target.is_file() and self._matches(target)):
            source = self.path()
            with atomic_output(target) as partial:
                shutil.copyfile(source, partial)
        return target

    def _fetch(self) -> Path:
        log.info("Downloading %s (%s) from %s", self.name, readable_size(self.size), self.source)
        try:
            return self._download()
        except LutbenchError:
            raise
        except Exception as error:  # Each HTTP client has its own family of errors.
            reason = str(error).strip().partition("\n")[0] or type(error).__name__
            raise NotDownloaded(
                f"cannot download {self.name} from {self.source} ({reason}). On a machine that can, run "
                f"`lutbench fetch --to FOLDER`; then set {FOLDER_VARIABLE} to that folder, which must hold "
                f"{self.file}"
            ) from error

    def _cached(self) -> Path | None:
        cached = self._in_cache()
        if cached is None or self._matches(cached):
            return cached
        log.warning("%s is damaged (the checksum differs), so %s must be downloaded again", cached, self.name)
        return None

    def _in_cache(self) -> Path | None:
        cached = cache_folder() / self.file
        return cached if cached.is_file() else None

    def _download(self) -> Path:
        import pooch

        # Not `pooch.retrieve`, which can check neither the start of a checksum nor text of either line ending.
        download = pooch.HTTPDownloader(progressbar=self.size > 1e6 and sys.stderr.isatty(), chunk_size=2**16)
        with atomic_output(cache_folder() / self.file) as partial:
            download(self.source, partial, None)
            if not self._matches(partial):
                raise LutbenchError(f"what {self.source} sent is not {self.name}: the checksum differs")
        return cache_folder() / self.file

    def _checked(self, path: Path, advice: str) -> Path:
        if not self._matches(path):
            raise LutbenchError(f"{path} is not {self.name}: the checksum differs; {advice}")
        return path

    def _matches(self, path: Path) -> bool:
        if self.text:
            return hashlib.sha256(path.read_bytes().replace(b"\r", b"")).hexdigest().startswith(self.sha256)
        return _has_checksum(path, self.sha256)


@dataclass(frozen=True)
class HubAsset(Asset):
    """A file of the Hugging Face repository `source`, kept in the Hub's own cache and so shared with timm."""

    revision: str = "main"

    def _in_cache(self) -> Path | None:
        from huggingface_hub import try_to_load_from_cache

        cached = try_to_load_from_cache(self.source, Path(self.file).name, revision=self.revision)
        return Path(cached) if isinstance(cached, str) else None

    def _download(self) -> Path:
        from huggingface_hub import hf_hub_download

        damaged = self._in_cache() is not None
        path = Path(hf_hub_download(self.source, Path(self.file).name, revision=self.revision, force_download=damaged))
        return self._checked(path, f"delete {path.resolve()} and try again")

    def _matches(self, path: Path) -> bool:
        # The Hub's cache names a large file by its checksum, which serves where none is pinned.
        blob = path.resolve().name
        return _has_checksum(path, self.sha256 or (blob if re.fullmatch("[0-9a-f]{64}", blob) else ""))


def _has_checksum(path: Path, start: str) -> bool:
    """A large file is read again only if it has changed since it last passed, or that was `_TRUSTED_FOR` ago."""
    state = path.stat()
    # Unlike the time of modification, that of the last change cannot be set back.
    identity = start, state.st_ino, state.st_size, state.st_mtime_ns, state.st_ctime_ns
    passed = cache_folder() / "checked" / hashlib.sha256(repr(identity).encode()).hexdigest()
    with suppress(OSError):
        if time.time() - passed.stat().st_mtime < _TRUSTED_FOR:
            return True
    with path.open("rb") as file:
        if not hashlib.file_digest(file, "sha256").hexdigest().startswith(start):
            return False
    if state.st_size >= _LARGE:
        with suppress(OSError):  # a cache that cannot be written only costs time
            passed.parent.mkdir(parents=True, exist_ok=True)
            passed.touch()
    return True


def cache_folder() -> Path:
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "lutbench"


def readable_size(size: int) -> str:
    return f"{size / 1e6:.0f} MB" if size >= 1e6 else f"{size / 1e3:.0f} kB"


_LIVE = "https://raw.githubusercontent.com/utlive"
_LIVE_BRISQUE = f"{_LIVE}/BRISQUE/2e2a5ac04cd4b73ac0f5867de5b974581fa2d4d2/MATLAB"

ASSETS = {
    "niqe": Asset(
        "LIVE's NIQE parameters",
        "live_niqe/modelparameters.mat",
        f"{_LIVE}/niqe/d80aead297ff48b0254c39806f3a277b3ecbfc8d/modelparameters.mat",
        8_347,
        "fa2aa4d12dd9595c3fb6bf8b4e1a15c79d5d1469238d0901c88dead195be578d",
    ),
    "brisque_model": Asset(
        "LIVE's BRISQUE model",
        "live_brisque/allmodel",
        f"{_LIVE_BRISQUE}/allmodel",
        353_497,
        "7c8e239223d4ff930cbfad4bfbceb685dbf0977804794979d2a9ed54f5d8bf1f",
        text=True,
    ),
    "brisque_range": Asset(
        "LIVE's BRISQUE feature ranges",
        "live_brisque/allrange",
        f"{_LIVE_BRISQUE}/allrange",
        741,
        "3960003bf4c220614fb3664335c49aee4d2e86e28d71f3e790f4c15576f75511",
        text=True,
    ),
    "vgg16": HubAsset(
        "VGG-16's ImageNet weights",
        "vgg16/model.safetensors",
        "timm/vgg16.tv_in1k",
        553_432_986,
        "57b026918159a6bf9faf8405c3a551903768e7138989d9c6224a14227203fad8",
        revision="b8d8aa2dd860af9233c8c67385a8097fd6c35d3f",
    ),
    "vgg19": HubAsset("VGG-19's ImageNet weights", "vgg19/model.safetensors", "timm/vgg19.tv_in1k", 575_000_000, ""),
    "clip": HubAsset(
        "OpenAI's CLIP ViT-B/32",
        "clip_vit_b32/open_clip_model.safetensors",
        "timm/vit_base_patch32_clip_224.openai",
        605_143_284,
        "e6d1bd7789aa45192b3bf90570a789b478bae1b74ebcce7eddd908e83a2b7c31",
        revision="a6f597a30f7b82c51704746581f9a4e41421e878",
    ),
    "raft": Asset(
        "torchvision's RAFT weights",
        "raft/raft_large_C_T_SKHT_V2-ff5fadd5.pth",
        "https://download.pytorch.org/models/raft_large_C_T_SKHT_V2-ff5fadd5.pth",
        21_106_000,
        "ff5fadd5",
    ),
}

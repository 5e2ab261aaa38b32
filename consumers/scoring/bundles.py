"""Which models score a store: those that were last named for it, and otherwise the shipped ones."""

import logging
from pathlib import Path

from ...core.errors import CredstreamError
from ...models.bundle import parts_from_files, version_of
from ...models.part import unadapted
from ...models.serving import Bundle, BundleWatcher, bundle_from_files, load_bundle
from ...runtime import metrics
from ...store.base import Store
from ...store.bundles import read_bundle, save_bundle
from ...store.info import read_info

log = logging.getLogger(__name__)


class StoreModels:
    """A callable that gives the bundle to score with now.

    If a `folder` is given, it is watched, and each new bundle in it becomes the store's.
    """

    def __init__(self, store: Store, folder: str | None, *, may_replace: bool = False) -> None:
        """`may_replace` means that stored scores will be overwritten.

        The store's own models are then required.
        """
        self._store, self._may_replace = store, may_replace
        self._watcher = BundleWatcher(Path(folder)) if folder else None
        self._in_folder: Bundle | None = None
        self._bundle: Bundle | None = None
        self._named: str | None = None

    def __call__(self) -> Bundle:
        if self._watcher and (in_folder := self._watcher.current()) is not self._in_folder:
            if not self._has_adaptation_of(in_folder):
                self.replace(in_folder)
            self._in_folder = in_folder
        named = read_info(self._store).bundle
        if self._bundle is None or named != self._named:
            return self._use(self._read(named), named)
        return self._bundle

    def replace(self, bundle: Bundle) -> None:
        """Makes this the store's bundle. Every scorer of the store uses it from its next batch on."""
        named = None if bundle.is_shipped else bundle.version
        save_bundle(self._store, named, bundle.files)
        self._use(bundle, named)

    def _use(self, bundle: Bundle, named: str | None) -> Bundle:
        self._bundle, self._named = bundle, named
        metrics.MODEL.clear()
        metrics.MODEL.labels(bundle.version).set(1)
        return bundle

    def _has_adaptation_of(self, bundle: Bundle) -> bool:
        """Whether the store's bundle is this one adapted to labels.

        A restart must not undo that adaptation.
        """
        named = read_info(self._store).bundle
        if not (named and (files := read_bundle(self._store, named))):
            return False
        parts = {name: unadapted(part) for name, part in parts_from_files(files).items()}
        return version_of(parts) == bundle.version

    def _read(self, named: str | None) -> Bundle:
        files = read_bundle(self._store, named) if named else None
        if named and files is None:
            problem = f"This store was scored with your own models {named}, and has no copy of them."
            if self._may_replace:
                raise CredstreamError(f"{problem} Give --bundle FOLDER, or --bundle shipped to replace them.")
            log.warning("%s New posts get the shipped ones until you give --bundle once.", problem)
        return bundle_from_files(files) if files else load_bundle()

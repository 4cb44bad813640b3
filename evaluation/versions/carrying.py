"""Brings a dataset's KC models from one version to the next."""

from collections.abc import Sequence
from dataclasses import replace

import studentmodels
from registry import contents, found_models
from registry.models import Dataset, KCModel
from registry.services import storable_name
from studentmodels import Log
from studentmodels.data.kc_sets import steps_without_kc
from studentmodels.reading import unique_name


class KCModelsChangedError(Exception):
    """While the next version was being made, someone changed them or the texts, or deleted the version."""


class ModelsToCarry:
    """The current version's KC models, under the names by which a new file's columns are matched to them."""

    def __init__(self, dataset: Dataset) -> None:
        self._dataset, stored = dataset, list(dataset.kc_models)
        self._by_key = {model.column: model for model in stored if model.column}
        self._ignored = set(dataset.ignored_kc_columns) - self._by_key.keys()
        for model in stored:
            if not model.column:
                self._by_key[unique_name(model.name, [*self._by_key, *self._ignored])] = model

    def load(self) -> dict[str, studentmodels.KCModel]:
        in_order = sorted(self._by_key.items(), key=lambda item: item[1].pk)
        return {key: replace(contents.load_kc_model(model), name=key) for key, model in in_order}

    def still_wanted(self, more: Log) -> dict[str, studentmodels.KCModel]:
        """The file's KC models, without those that were deleted here."""
        ignored = {name.casefold() for name in self._ignored}
        return {
            name: model
            for name, model in more.kc_models.items()
            if name in self._by_key or name.casefold() not in ignored
        }

    def check_unchanged(self, locked: Dataset) -> None:
        """Raises `KCModelsChangedError` if need be. Otherwise takes up any new names and descriptions."""
        now = locked.kc_models.in_bulk()
        if contents.log_key(locked) != contents.log_key(self._dataset) or now.keys() != {
            model.pk for model in self._by_key.values()
        }:
            raise KCModelsChangedError
        self._by_key = {key: now[model.pk] for key, model in self._by_key.items()}

    def record(self, dataset: Dataset, log: Log, files: Sequence[str]) -> list[KCModel]:
        """Adds the log's models, with their stored `files`, to the dataset's new version. Needs the lock."""
        taken, added = [model.name for model in self._by_key.values()], []
        for (key, model), file in zip(log.kc_models.items(), files, strict=True):
            new = KCModel(
                dataset=dataset, version=dataset.version, file=file, found_by_search=model.found_by_search
            )
            if old := self._by_key.get(key):
                new.carried_from, new.is_carried = old, True
                new.name, new.column, new.search_record = old.name, old.column, old.search_record
                new.inherit_from(old)
                if old.matched_steps is not None:
                    new.matched_steps = len(log.steps) - len(steps_without_kc(model, log))
            else:
                new.name, new.column = unique_name(storable_name(model), taken), key
                taken.append(new.name)
            added.append(new)
        KCModel.objects.bulk_create(added)
        successors = {new.carried_from_id: new for new in added if new.carried_from_id}
        for new in successors.values():
            new.parent = successors.get(new.carried_from.parent_id or 0) if new.carried_from else None
        KCModel.objects.bulk_update(successors.values(), ["parent"])
        found_models.remember(dataset, log.kc_models.values(), log.steps)
        return added

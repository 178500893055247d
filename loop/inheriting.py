"""A second night: what a new run takes over from an earlier one."""

from evaluator.grouping.past import Past
from evaluator.scale import Scale
from loop.config import Config
from loop.errors import UsageError
from loop.lineage import champion_of, latest_kept, lineage
from loop.records import Inheritance, Iteration, Mix
from loop.run_folder import RunFolder
from loop.stages import load, save
from loop.status import is_held
from loop.stored_survey import StoredSurvey


class Earlier:
    """It is only read, and may be deleted once the new run has begun."""

    def __init__(self, config: Config, heir: RunFolder) -> None:
        assert config.from_run
        self._folder = folder = RunFolder(config.from_run)
        self._old, self._new, self._history = folder.required().config, config, folder.history()
        if heir.root.is_relative_to(folder.root):
            raise UsageError(f"{heir.root}: lies in the run that it starts from; choose another --out")
        if is_held(folder.root):
            raise UsageError(f"{folder.root}: is still running; start from it when it has ended")
        handover = folder.outcome().handover
        if not handover or not folder.control(champion_of(self._history).index).weights.exists():
            raise UsageError(f"{folder.root}: has no champion with a control yet; let it finish first")
        if config.train.model != self._old.train.model:
            raise UsageError(f"{folder.root}: its champion is a {self._old.train.model}; keep train.model")
        self._best_real_only = folder.root / handover.best_real_only
        self.past = Past.read(folder.past)

    @property
    def scale(self) -> Scale | None:
        """That which its models have learnt, unless the new config asks for another."""
        same = (self._old.size_px, self._old.scale) == (self._new.size_px, self._new.scale)
        return load(self._folder.roles, StoredSurvey).scale if same else None

    def bequeath(self, heir: RunFolder) -> None:
        folder, history = self._folder, self._history
        champion, kept, before = champion_of(history).index, latest_kept(history), folder.inherited()
        heir.clear_beginning()
        inheritance = Inheritance(
            run=folder.root.name,
            night=before.night + 1 if before else 1,
            steps=sum(each.training.steps for each in lineage(history, champion)),
            frames=sum(history[index].frames for index in kept.training.batches),
            mix=self._mix(kept),
            sealed_scorings=folder.times_sealed(),
        )
        save(heir.inheritance, inheritance)
        heir.take(folder, folder.start.root)
        for number, batch in enumerate(folder.batches(kept.training.batches)):
            heir.take(folder, batch, heir.inheritance.with_name(f"batch_{number:03d}"))
        heir.take(folder, self._best_real_only, heir.earlier_real_only.weights)
        heir.take(folder, folder.control(champion).weights, heir.control(0).weights)
        # Last, for it marks the run as begun.
        heir.take(folder, folder.iteration(champion).weights, heir.iteration(0).weights)

    def _mix(self, kept: Iteration) -> Mix:
        """The last that was kept, but for the values that the new config changes."""
        folder, old, new = self._folder, self._old, self._new
        mix = load(folder.iteration(kept.index).decision, Mix)
        mix = mix.under(load(folder.iteration(len(self._history) - 1).decision, Mix))
        changed = {
            surface: {
                name: value for name, value in each if value != getattr(old.distributions[surface], name)
            }
            for surface, each in new.distributions.items()
        }
        update: dict[str, object] = {
            "distributions": {name: each.changed(changed[name]) for name, each in mix.distributions.items()},
            "limits": {
                surface: {name: each for name, each in own.items() if name not in changed[surface]}
                for surface, own in mix.limits.items()
            },
        }
        if new.render.undamaged_share != old.render.undamaged_share:
            update["undamaged_share"] = new.render.undamaged_share
        if new.train.real_share != old.train.real_share:
            update["real_share"] = new.train.real_share
        return mix.model_copy(update=update)

"""The manual tuner: an engineer decides on a proposal that follows the failures."""

from dataclasses import replace

from loop.errors import Spent
from loop.records import Decision, Mix
from loop.translation import leads
from loop.tuners.contract import Round
from loop.tuners.search import search
from loop.tuners.weights import aimed


def ask_engineer(current: Round) -> Decision:
    proposal = _proposal(current)
    if not (answer := current.consult(current.mix, proposal)):
        return search(current)
    if answer.action == "stop":
        raise Spent(f"stopped by {answer.by}" + (f" ({answer.note})" if answer.note else ""))
    signed = {"by": answer.by, "note": answer.note}
    if answer.action == "accept":
        return Decision(tuner="manual", **dict(answer.mix), **signed)
    # optuna follows the failures itself, so it takes only the engineer's own changes.
    own = {
        surface: each.changed(
            dict(set(answer.mix.distributions[surface]) - set(proposal.distributions[surface]))
        )
        for surface, each in current.mix.distributions.items()
    }
    start = answer.mix.model_copy(update={"distributions": own})
    return search(replace(current, mix=start)).model_copy(update=signed)


def _proposal(current: Round) -> Mix:
    mix = aimed(current.mix, current.failures)
    led = {
        surface: each.scaled(leads(current.failures, surface)) for surface, each in mix.distributions.items()
    }
    return mix.model_copy(update={"distributions": led}).held()

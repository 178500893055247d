"""The first mix of a run, from its config and its training photos."""

import shutil
from collections.abc import Mapping, Sequence

from generator.flights.camera import Lens
from generator.parameters import Distributions, Surface, built_in_distributions
from generator.surfaces.photos import PhotoTexture
from loop.detector.jobs import Sample
from loop.detector.staging import samples
from loop.fitting import fit
from loop.own_textures import cut_textures, for_frame
from loop.records import Fit, Mix
from loop.stages import once
from loop.translation import photos_by_surface
from loop.workshop import Purpose, Workshop


def first_mix(shop: Workshop) -> Mix:
    mix = _mix(shop, once(shop.folder.fit, Fit, lambda: _fitted(shop)).distributions)
    if not (inherited := shop.folder.inherited()):
        return mix
    old = inherited.mix
    scenes = {
        surface: {name: old.scene_weights.get(surface, {}).get(name, 1) for name in own}
        for surface, own in mix.scene_weights.items()
    }
    return old.model_copy(update={"distributions": mix.distributions, "scene_weights": scenes})


def _mix(shop: Workshop, distributions: Distributions) -> Mix:
    return Mix(
        distributions=distributions,
        scene_weights={
            surface: dict.fromkeys(shop.stock.sources_on(surface), 1) for surface in distributions
        },
        undamaged_share=shop.config.render.undamaged_share,
        real_share=shop.config.train.real_share,
    )


def _fitted(shop: Workshop) -> Fit:
    config, usual, scratch = shop.config, built_in_distributions(), shop.folder.fit.with_name("pilots")
    photos = {surface: samples(own) for surface, own in photos_by_surface(shop.roles.train).items()}
    pinned = {
        surface: [name for name, value in each if value != getattr(usual[surface], name)]
        for surface, each in config.distributions.items()
    }
    start, rounds = shop.stock.starting(config.distributions), config.fit.rounds
    cut = {
        surface: cut_textures(
            photos.get(surface, ()) if config.fit.textures else (), surface, shop.folder.textures
        )
        for surface in start
    }

    def textures(distributions: Distributions) -> list[PhotoTexture]:
        lens = Lens.of(config.render.camera, config.size_px, shop.stock.zoom)
        return [
            texture
            for surface, each in distributions.items()
            for texture in for_frame(cut[surface], sum(each.distance_m) / 2 * lens.width_px / lens.focal_px)
        ]

    def pilot(number: int, distributions: Distributions) -> Mapping[Surface, Sequence[Sample]]:
        out, count = scratch / str(number), config.fit.frames * len(distributions)
        mix = _mix(shop, distributions).even().model_copy(update={"undamaged_share": 0})
        seed, title = shop.seed(number, Purpose.FITTING), f"Fitting to the photos, round {number + 1}"
        shop.render_mixes({out: mix}, count, seed, title, textures(distributions))
        return {surface: shop.frames(out, surface) for surface in distributions}

    if inherited := shop.folder.inherited():
        start, rounds = {name: inherited.mix.distributions.get(name, each) for name, each in start.items()}, 0
    result = fit(start, photos, pinned, pilot, rounds)
    shutil.rmtree(scratch, ignore_errors=True)
    return result.model_copy(update={"textures": textures(result.distributions)})

"""The first mix of a run, from its config and its training photos."""

import shutil
from collections.abc import Mapping, Sequence

from generator.flights.camera import Lens
from generator.parameters import Distributions, Surface, built_in_distributions
from generator.surfaces.photos import PhotoTexture
from loop.config import usable_cores
from loop.detector.jobs import Sample
from loop.detector.staging import samples
from loop.fitting import fit
from loop.own_textures import cut_textures
from loop.records import Fit, Mix
from loop.rendering import render_all
from loop.stages import once
from loop.translation import photos_by_surface
from loop.workshop import Purpose, Workshop


def first_mix(shop: Workshop) -> Mix:
    return _mix(shop, once(shop.folder.fit, Fit, lambda: _fitted(shop)).distributions)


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

    def textures(distributions: Distributions) -> list[PhotoTexture]:
        lens = Lens.of(config.render.camera, config.size_px, shop.stock.zoom)
        return [
            texture
            for surface, each in distributions.items()
            for texture in cut_textures(
                photos.get(surface, ()) if config.fit.textures else (),
                surface,
                sum(each.distance_m) / 2 * lens.width_px / lens.focal_px,
                shop.folder.textures,
            )
        ]

    def pilot(number: int, distributions: Distributions) -> Mapping[Surface, Sequence[Sample]]:
        out, count = scratch / str(number), config.fit.frames * len(distributions)
        stock = shop.stock.with_textures(textures(distributions), shop.folder.textures)
        mix = _mix(shop, distributions).even().model_copy(update={"undamaged_share": 0})
        request = stock.request_for(mix, count, config.size_px, shop.seed(number, Purpose.FITTING), out)
        render_all({out: request}, usable_cores(config.cores), f"Fitting to the photos, round {number + 1}")
        return {surface: shop.frames(out, surface) for surface in distributions}

    result = fit(shop.stock.starting(config.distributions), photos, pinned, pilot, config.fit.rounds)
    shutil.rmtree(scratch, ignore_errors=True)
    return result.model_copy(update={"textures": textures(result.distributions)})

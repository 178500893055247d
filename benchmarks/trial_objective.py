"""Does a trial rank batches as a full training does? It also tries what the loop might add to a batch.

RUN has finished iteration 0. Each batch is rendered once, and trained on from that model: briefly, as a
trial is, on two separate parts; and at length, beside real photos. Results are kept in OUT, so it resumes.

    python benchmarks/trial_objective.py RUN OUT [--frames 480] [--steps 800]
"""

import argparse
from pathlib import Path

import numpy as np
from scipy import stats

from evaluator.datasets.reading import read_photos
from evaluator.mining.evaluation import evaluate_tally
from evaluator.mining.matching import match
from loop.config import usable_cores
from loop.detector.staging import staged
from loop.records import Mix, Training
from loop.rendering import render
from loop.run_folder import ModelFolder, RunFolder
from loop.running import opened
from loop.stages import load


def render_batches(shop, out, frames):
    fitted = load(shop.folder.iteration(0).decision, Mix).even()

    def ranges(change):
        moved = {surface: change(each) for surface, each in fitted.distributions.items()}
        return fitted.model_copy(update={"distributions": moved})

    built_in = fitted.model_copy(update={"distributions": shop.config.distributions}).even()
    textured = {
        "fitted": fitted,
        "short and thick": ranges(lambda each: each.scaled({"length_pct": 0.2, "thickness_mm": 4})),
        "far away": ranges(lambda each: each.scaled({"distance_m": 4})),
        "loose boxes": ranges(lambda each: each.changed({"padding_pct": (15, 25)})),
        "no cracks": fitted.model_copy(update={"undamaged_share": 1}),
    }
    for name, mix in textured.items():
        shop.render_mixes({out / name: mix}, frames, 1, name)
    request = shop.stock.request_for(built_in, frames, shop.config.size_px, 1)
    render(request, out / "built-in", usable_cores(), "built-in")
    return {name: shop.frames(out / name) for name in (*textured, "built-in")}


def hardest(shop, batch, out):
    """The half of the frames on which the model is least sure of what is there."""
    photos = [
        staged(each, shop.scale, out).expanded(shop.config.render.expand) for each in read_photos(batch)
    ]
    found = match(
        photos, shop.detector.predict(shop.folder.iteration(0).weights, photos, shop.config.size_px)
    )
    ease = [
        np.maximum(each.found_at, 0).sum() / max(1, len(each.found_at))
        - each.detections.scores[~each.right].max(initial=0)
        for each in found
    ]
    frames = shop.frames(batch)
    return [frames[index] for index in np.argsort(ease)[: len(frames) // 2]]


def scores(tally):
    evaluation = evaluate_tally(tally, draws=0)
    own = {each.name: each.ap50 for each in evaluation.by("surface") if each.boxes}
    return {"all": evaluation.ap50} | own


def main(run, out, frames, steps):
    folder = RunFolder(run)
    with opened(folder.stored().config, folder) as shop:
        batches, base, search = (
            render_batches(shop, out / "batches", frames),
            folder.iteration(0),
            shop.config.search,
        )
        batches["fitted, the harder half"] = hardest(shop, out / "batches/fitted", out / "staged")

        def job(name, kind, steps, seed, **changes):
            training = Training(
                parent=0, batches=(), steps=steps, seed=seed, real_share=shop.config.train.real_share
            )
            return shop.job(ModelFolder(out / kind / name), base, training, **changes)

        def scored(job, part):
            return scores(shop.assessor.tally(ModelFolder(job.out.parent), part))

        trials = {}
        for kind, new_head in (("new head", True), ("old head", False)):
            for name, own in batches.items():
                flights = [own[at : at + 4] for at in range(0, len(own), 4)]
                stride = max(2, len(own) // search.frames)
                parts = [[frame for flight in flights[part::stride] for frame in flight] for part in (0, 1)]
                jobs = [
                    job(name, f"{kind} {seed}", search.steps, seed, real=[], rendered=part, new_head=new_head)
                    for seed, part in enumerate(parts)
                ]
                shop.detector.train(jobs, f"{name}: {kind}")
                trials[kind, name] = [scored(each, "tuning") for each in jobs]
                print(kind, name, *map(text, trials[kind, name]), sep=" | ", flush=True)
        jobs = {
            name: job(name, "full", steps, 0, rendered=own) for name, own in (batches | {"none": []}).items()
        }
        shop.detector.train(list(jobs.values()), "Full trainings")
        full = {name: scored(each, "mined") for name, each in jobs.items()}
        for name, own in full.items():
            print("full", name, text(own), sep=" | ")
        for kind in ("new head", "old head"):
            for tag in full["none"]:
                first, second = np.transpose(
                    [[each.get(tag, 0) for each in trials[kind, name]] for name in batches]
                )
                truth = [full[name][tag] for name in batches]
                rho, again = stats.spearmanr(first + second, truth)[0], stats.spearmanr(first, second)[0]
                print(f"{kind}, {tag}: Spearman {rho:.2f} with full training, {again:.2f} with itself")


def text(figures):
    return " ".join(f"{name} {value:.3f}" for name, value in sorted(figures.items()))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("run", "out"):
        parser.add_argument(name, type=lambda text: Path(text).resolve())
    for option, default in (("--frames", 480), ("--steps", 800)):
        parser.add_argument(option, type=int, default=default)
    main(**vars(parser.parse_args()))

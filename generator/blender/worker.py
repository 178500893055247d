"""A render process: `worker BATCH THREADS FLIGHT...`. It reports on standard output, a line a flight."""

import os
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from generator.blender.studio import Studio
from generator.errors import RequestError
from generator.flight import draw_flight
from generator.labels import label_frame
from generator.output import BatchFolder, Row
from generator.parameters import draw
from generator.request import Assignment, Request, assign
from generator.sensor import photograph


def fly(studio: Studio, folder: BatchFolder, request: Request, index: int, assignment: Assignment) -> None:
    rng = np.random.default_rng([request.seed, index])
    flight = draw_flight(request, assignment, rng)
    studio.stage(flight)
    rows: list[Row] = []
    for frame, camera in zip(assignment.frames, flight.cameras, strict=True):
        blur_px = draw(rng, request.distributions[assignment.surface].blur_px)
        picture = photograph(studio.render(camera), blur_px, rng)
        labels = label_frame(flight, camera, picture)
        folder.write_frame(stem := f"frame_{frame:06d}", picture, labels)
        rows.append(
            {
                "image": f"{stem}.jpg",
                "structure": flight.scene.structure,
                "surface": assignment.surface,
                "group": f"flight_{index:06d}",
                "cracks": len(labels.boxes),
                "distance_m": round(camera.distance_m, 3),
                "blur_px": round(blur_px, 3),
            }
        )
    folder.finish_flight(index, rows)


def main(root: str, threads: str, *indices: str) -> None:
    reports = os.fdopen(os.dup(1), "w", buffering=1)
    os.dup2(os.open(os.devnull, os.O_WRONLY), 1)  # Cycles prints many lines a frame; errors go to stderr
    folder = BatchFolder(Path(root))
    request = Request.model_validate_json(folder.request.read_bytes())
    assignments = assign(request)
    with TemporaryDirectory() as scratch:
        studio = Studio(request.size_px, request.samples, int(threads), Path(scratch))
        try:
            for index in map(int, indices):
                fly(studio, folder, request, index, assignments[index])
                print("frames", len(assignments[index].frames), file=reports)
        except RequestError as error:
            print("refused", error, file=reports)


if __name__ == "__main__":
    main(*sys.argv[1:])

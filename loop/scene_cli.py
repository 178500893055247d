"""The `crackloop scene` commands."""

import sys
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from loop.errors import UsageError
from loop.exit_status import exit_status

app = typer.Typer(
    help="Import a scan, and say where it may crack.", no_args_is_help=True, rich_markup_mode=None
)
SceneFile = Annotated[
    Path, Argument(metavar="SCENE", help="A scene file, or the folder of an imported scan.")
]
AnyScene = Annotated[
    str, Argument(metavar="SCENE", help="A scene file or folder, or a built-in FAMILY:SEED.")
]


def _check_new(path: Path, *suffixes: str, replaces: bool = False) -> None:
    if path.suffix.casefold() not in suffixes:
        raise UsageError(f"{path}: the name must end in {suffixes[0]}")
    if path.exists() and not replaces:
        raise UsageError(f"{path}: already exists, and may hold your work; choose another name")
    path.parent.mkdir(parents=True, exist_ok=True)


def _say(message: str) -> None:
    print(message, file=sys.stderr)


@app.command("import")
def import_(
    file: Annotated[Path, Argument(help="OBJ, glTF, GLB, FBX, PLY or .blend.")],
    out: Annotated[Path, Option(metavar="DIR", help="An empty folder for the scene.")],
    up: Annotated[str | None, Option(help="The file's up axis: x, y, z, -x, -y or -z.")] = None,
    scale: Annotated[float | None, Option(help="Metres per unit of the file. Default: 1.")] = None,
    scale_from: Annotated[
        tuple[float, float, float, float, float, float, float] | None,
        Option(metavar="X Y Z X Y Z METRES", help="Two points of the file, and the way between them."),
    ] = None,
    north: Annotated[float, Option(metavar="DEG", help="North, clockwise from the scene's y axis.")] = 0,
    place: Annotated[tuple[float, float] | None, Option(metavar="LAT LON", help="In degrees.")] = None,
    captured: Annotated[str | None, Option(help="Such as 2024-05-14T10:30+02:00.")] = None,
) -> None:
    """Make a scene from a photogrammetry scan."""
    with exit_status():
        from generator.scans import importing
        from loop import terminal

        if scale is not None and scale_from:
            raise UsageError("give --scale or --scale-from, not both")
        scale = importing.scale_from(scale_from) if scale_from else 1 if scale is None else scale
        site = {
            "north_deg": north,
            "captured": captured,
            **dict(zip(("latitude", "longitude"), place or (), strict=False)),
        }
        with terminal.progress("Importing"):
            scan, up = importing.import_scan(file, out, up, scale, site)
        _say(scan.described(up))
        _say("Next: check in `crackloop scene preview` that it stands upright.")


@app.command()
def component(
    scene: SceneFile,
    name: str,
    surface: Annotated[str | None, Option(help="plaster, masonry, concrete or asphalt.")] = None,
    structure: Annotated[str | None, Option(help="Any tag, such as building or bridge.")] = None,
    object_: Annotated[str | None, Option("--object", help="Only this object of the scan.")] = None,
    box: Annotated[
        tuple[float, float, float, float, float, float] | None,
        Option(metavar="X Y Z X Y Z", help="Only between these corners, in the scene's metres."),
    ] = None,
    brick: Annotated[
        tuple[float, float] | None,
        Option(metavar="LENGTH HEIGHT", help="Of a brick with one joint, in metres."),
    ] = None,
    swap_texture: Annotated[
        bool | None, Option("--swap-texture/--keep-texture", help="Paint it as its surface.")
    ] = None,
) -> None:
    """Add or change a part of the scan that may crack. With no selection it is the whole scan."""
    with exit_status():
        from generator.scenes.editing import set_component

        given = {"surface": surface, "structure": structure, "object": object_, "swap_texture": swap_texture}
        faces = set_component(scene, name, given | {"brick_m": brick, "box_m": box and (box[:3], box[3:])})
        _say(f"{name}: {faces:,} faces of the light mesh")


@app.command()
def propose(scene: SceneFile) -> None:
    """Add meta-annotations by structural rules."""
    with exit_status():
        from generator.scenes import editing

        _say(f"{editing.propose(scene)} lines added")


@app.command()
def preview(scene: AnyScene, out: Annotated[Path, Option(metavar="PNG")] = Path("preview.png")) -> None:
    """Check a scene, and picture its components and lines."""
    with exit_status():
        from generator.process import in_blender
        from generator.scenes.files import load_scenes
        from loop.config import usable_cores

        _check_new(out, ".png", ".jpg", replaces=True)
        text = load_scenes([scene], 0)[0].model_dump_json()
        list(in_blender("preview.draw_preview", scene=text, threads=usable_cores(), out=out))
        _say(f"See {out}")


@app.command()
def new(
    family: Annotated[str, Argument(help="A built-in FAMILY:SEED.")],
    out: Annotated[Path, Option(metavar="YAML")],
) -> None:
    """Write a built-in scene as a file to edit."""
    with exit_status():
        from generator.scenes.files import load_scenes, write_scene

        _check_new(out, ".yaml", ".yml")
        write_scene(load_scenes([family], 0)[0], out)


@app.command()
def export(scene: SceneFile, out: Annotated[Path, Option(metavar="BLEND")]) -> None:
    """Write a light, packed .blend in which to draw lines and select faces."""
    with exit_status():
        from generator.scenes.files import read_scene
        from generator.scenes.round_trip import export_blend

        _check_new(out, ".blend")
        export_blend(read_scene(scene), out)


@app.command()
def update(scene: SceneFile, blend: Annotated[Path, Option("--from", metavar="BLEND")]) -> None:
    """Bring back what was changed in an exported .blend."""
    with exit_status():
        from generator.scenes import editing

        for section, (added, changed, removed) in editing.update(scene, blend).items():
            _say(f"{section}: {added} added, {changed} changed, {removed} removed")


@app.command()
def frame(
    batch: Annotated[Path, Argument(help="A rendered batch.")],
    number: Annotated[int, Argument(help="12 for frame_000012.jpg.")],
    out: Annotated[Path, Option(metavar="BLEND")],
) -> None:
    """Write the .blend of one frame, with its cracks, light and camera."""
    with exit_status():
        from generator.process import in_blender

        _check_new(out, ".blend")
        list(in_blender("shoot.save_frame", root=batch, frame=number, out=out))

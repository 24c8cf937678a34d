"""What the wheel holds and asks for. `make interop` installs it, and runs it, on each Python."""

import email
import zipfile
from pathlib import Path

import pytest
from hatchling.builders.wheel import WheelBuilder
from packaging.requirements import Requirement

ROOT = Path(__file__).parent.parent
PACKAGES = {
    "card_envs": ROOT,
    "card_agents": ROOT / "agents",
    "card_experiments": ROOT / "experiments",
}


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    folder = str(tmp_path_factory.mktemp("dist"))
    (path,) = WheelBuilder(str(ROOT)).build(directory=folder, versions=["standard"])
    with zipfile.ZipFile(path) as archive:
        yield archive


def dist_info(wheel, name):
    (path,) = [path for path in wheel.namelist() if path.endswith(f".dist-info/{name}")]
    return wheel.read(path).decode()


def test_the_only_top_level_names_are_ours(wheel):
    names = {path.split("/")[0] for path in wheel.namelist()}
    assert {name for name in names if not name.endswith(".dist-info")} == set(PACKAGES)


@pytest.mark.parametrize("package", PACKAGES)
def test_each_package_is_typed_and_whole(wheel, package):
    root = PACKAGES[package]
    files = [path for path in (root / package).rglob("*.*") if "__pycache__" not in path.parts]
    shipped = {path for path in wheel.namelist() if path.startswith(f"{package}/")}
    assert shipped == {path.relative_to(root).as_posix() for path in files if path.is_file()}
    assert f"{package}/py.typed" in shipped


def test_only_an_extra_asks_for_a_learning_library(wheel):
    metadata = email.message_from_string(dist_info(wheel, "METADATA"))
    requirements = [Requirement(line) for line in metadata.get_all("Requires-Dist")]
    plain = {r.name for r in requirements if not r.marker or r.marker.evaluate({"extra": ""})}
    assert {"numpy", "numba", "gymnasium", "pettingzoo"} <= plain
    assert not plain & {"torch", "stable-baselines3", "sb3-contrib", "ray"}


def test_the_wheel_suits_any_platform_and_has_the_command(wheel):
    assert "Tag: py3-none-any" in dist_info(wheel, "WHEEL")
    assert "card-envs = " in dist_info(wheel, "entry_points.txt")

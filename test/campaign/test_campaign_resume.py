"""``--resume`` never reports a result that something has since outdated."""

import os
import shutil
import subprocess
import sys

import pytest

SCENE = "{format: 1, duration_s: 0.1, scenery: false, rig: none}"
CAMPAIGN = ("campaign", "scene.yaml", "--resume", "--out=out")
POLICY = """\
import importlib
from pathlib import Path

from carla_aeb_braking.policies.never_brakes import NeverBrakes
import eager

class Mine(NeverBrakes):
    def decide(self, situation):
        import lazy
        importlib.import_module("other_library.inner")
        Path("weights.txt").read_text()
        Path("log.txt").write_text(str(situation.frame))
        Path("log.txt").read_text()
        return super().decide(situation)
"""


def campaign(folder, policy, *search_path):
    path = os.pathsep.join([*map(str, search_path), os.environ["PYTHONPATH"]])
    return subprocess.run(
        [sys.executable, "-m", "carla_aeb_braking", *CAMPAIGN, f"--policy={policy}"],
        cwd=folder,
        env=os.environ | {"PYTHONPATH": path},
        capture_output=True,
        text=True,
    )


@pytest.fixture(scope="module", params=["lib/site-packages/stack", "stack", "."])
def finished(request, tmp_path_factory):
    """A finished campaign of a policy that is installed, in a package of the project's, or in a lone file."""
    folder = tmp_path_factory.mktemp("finished")
    files = {
        f"{request.param}/policy.py": POLICY,
        f"{request.param}/unused.py": "",
        **dict.fromkeys(("eager.py", "lazy.py", "weights.txt", "notes.txt"), ""),
        "lib/site-packages/other_library/inner.py": "",
        "lib/site-packages/unrelated.py": "",
        "scene.yaml": SCENE,
    }
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)
    policy = "policy:Mine" if request.param == "." else "stack.policy:Mine"
    child = campaign(folder, policy, folder / "lib/site-packages")
    assert child.returncode == 0, child.stderr
    return folder, request.param, policy


@pytest.fixture
def resumed_after(finished, project, tmp_path, monkeypatch, capsys):
    """Edits a copy, as of a fresh checkout, and gives the exit status and the errors of resuming there."""

    def resume(*edited):
        folder = shutil.copytree(finished[0], tmp_path / "copy")
        for name in edited:
            with (folder / name).open("a") as stream:
                stream.write("\nCHANGED = True\n")
        for entry in (folder / "lib/site-packages", folder):
            monkeypatch.syspath_prepend(entry)
        return project.main_in(folder, *CAMPAIGN, f"--policy={finished[2]}"), capsys.readouterr().err

    return resume


@pytest.mark.parametrize(
    "name", ["eager.py", "lazy.py", "weights.txt", "lib/site-packages/other_library/inner.py"]
)
def test_a_change_in_anything_that_the_policy_read_is_refused(resumed_after, tmp_path, name):
    status, errors = resumed_after(name)
    assert (status, "cannot resume" in errors) == (2, True)
    assert not (tmp_path / "copy/out/junit.xml").exists()


def test_every_module_of_the_policys_package_counts(finished, resumed_after):
    status, errors = resumed_after(f"{finished[1]}/unused.py")
    in_a_package = finished[1] != "."
    assert (status, "the policies changed" in errors) == (2 * in_a_package, in_a_package)


def test_what_decides_nothing_may_change(resumed_after, tmp_path):
    status, errors = resumed_after("notes.txt", "log.txt", "lib/site-packages/unrelated.py")
    assert status == 0, errors
    assert "CHANGED" in (tmp_path / "copy/log.txt").read_text()  # Nothing was played again.


def test_a_change_in_this_packages_own_code_is_refused(tmp_path, repository):
    for package in ("carla_aeb_braking", "carla_sensor_sim"):
        shutil.copytree(repository / package, tmp_path / package)
    (tmp_path / "scene.yaml").write_text(SCENE)
    assert campaign(tmp_path, "none", tmp_path).returncode == 0
    with (tmp_path / "carla_aeb_braking/policies/never_brakes.py").open("a") as stream:
        stream.write("CHANGED = True\n")
    child = campaign(tmp_path, "none", tmp_path)
    assert (child.returncode, "the code of carla_aeb_braking changed" in child.stderr) == (2, True)

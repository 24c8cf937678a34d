import subprocess
import sys
from pathlib import Path

RECIPE = Path(__file__).parents[1] / "experiments" / "recipes" / "kill_commands.py"


def test_a_killed_command_leaves_whole_files_and_the_next_clears_up():
    command = [sys.executable, RECIPE, "--kills", "2", "record"]
    finished = subprocess.run(command, capture_output=True, text=True)
    assert finished.returncode == 0, finished.stderr
    assert "record: 2 kills" in finished.stdout

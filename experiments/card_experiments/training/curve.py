"""A run's learning curve, as a table and as a picture."""

from matplotlib.figure import Figure

from card_envs.files import replacing, write_file
from card_experiments.training.folder import RunFolder
from card_experiments.training.session import Session

COLUMNS = ("steps", "seconds", "score", "games")


def save_curve(session: Session, folder: RunFolder) -> None:
    curve = session.history.curve
    rows = [",".join(str(round(point[column], 4)) for column in COLUMNS) for point in curve]
    write_file(folder.curve, "\n".join([",".join(COLUMNS), *rows]) + "\n")


def draw_curve(session: Session, folder: RunFolder) -> None:
    curve, plan = session.history.curve, session.plan
    figure = Figure(figsize=(7, 4), layout="constrained")
    axes = figure.subplots()
    axes.plot([p["steps"] / 1e6 for p in curve], [p["score"] for p in curve], marker=".")
    axes.set(xlabel="Steps (millions)", xlim=(0, None), ylim=(0, 1))
    axes.set_ylabel(f"Score against {plan.yardstick().name}", parse_math=False)
    axes.set_title(f"{plan.rules}: training against {plan.opponent_name}", parse_math=False)
    axes.grid(alpha=0.3)
    with replacing(folder.picture) as scratch:
        figure.savefig(scratch, dpi=120)

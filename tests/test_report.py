"""`simrl report`, on run folders with chosen scores."""

import html
import re
import shutil
from pathlib import Path

import markdown
import numpy as np
import pytest
from made_up_runs import make_run

from simrl.report.build import build_report
from simrl.report.curves import TRAINING, curve_of
from simrl.report.runs import find_runs, group_runs
from simrl.report.statistics import interquartile_mean, stratified_interval
from simrl.runs import read_rows

OUT = Path("report")


def report():
    return build_report([Path("runs")], OUT)


def test_a_single_run_shows_no_deviation(simrl):
    make_run("runs/a", {"train": [100, 300]})
    assert "| walker-walk | 200 (n=1) |" in simrl("report", "runs")


def test_the_deviation_is_over_seeds_and_published_figures_stand_apart(simrl):
    make_run("runs/a", {"color_hard": [0, 200]})
    make_run("runs/b", {"color_hard": [300, 300]}, seed=1)
    assert "| task | sim | sim, published |\n|---|--:|--:|\n| walker-walk | 200 ± 100 (n=2) | 803 ± 33 |" in simrl(
        "report", "runs"
    )
    assert r"walker-walk & 200 $\pm$ 100 (n=2) & 803 $\pm$ 33 \\" in (OUT / "tables.tex").read_text()
    (row,) = read_rows(OUT / "scores.csv")
    assert [row[key] for key in ("n", "mean", "std", "published_mean")] == ["2", "200.0", "100.0", "803.0"]
    assert [(row["seed"], row["return"]) for row in read_rows(OUT / "seeds.csv")] == [("0", "100.0"), ("1", "300.0")]
    page = (OUT / "index.html").read_text()
    sources = re.findall(r'src="([^;"]*)', page)
    assert sources == ["data:image/png", "data:image/png", "data:image/gif"] and "://" not in page


def test_other_settings_or_budgets_are_never_averaged():
    make_run("runs/a", {"train": [100]}, agent={"lr": 1})
    make_run("runs/b", {"train": [200]}, agent={"lr": 1}, seed=1, device="cuda", eval={"every": 5})
    make_run("runs/c", {"train": [400]}, agent={"lr": 2}, seed=2)
    make_run("runs/d", {"train": [800]}, agent={"lr": 1}, seed=3, frames=2000)
    assert {score.method: (score.mean, score.n) for score in report().scores} == {
        "sim (frames=1000, agent.lr=1)": (150, 2),
        "sim (frames=1000, agent.lr=2)": (400, 1),
        "sim (frames=2000, agent.lr=1)": (800, 1),
    }


def test_a_run_from_before_a_setting_existed_joins_those_that_leave_it_off():
    make_run("runs/a", {"train": [100]})
    make_run("runs/b", {"train": [200]}, replay={"favour_recent": False}, seed=1)
    make_run("runs/c", {"train": [400]}, replay={"favour_recent": True}, seed=2)
    assert [(score.mean, score.n) for score in report().scores] == [(150, 2), (400, 1)]


def test_tasks_are_averaged_only_if_a_method_ran_them_all_alike():
    for name, steps in {"alike": 250, "longer": 500}.items():
        make_run(f"runs/{name}/a", {"train": [100]}, name)
        make_run(f"runs/{name}/b", {"train": [300]}, name, "cartpole-swingup", frames=2000, steps=steps)
        make_run(f"runs/{name}/c", {"train": [1e5]}, name, "ALE/Breakout")
    make_run("runs/partial", {"train": [900]}, "partial")
    scores, _, notes = report()
    assert [(score.method, score.mean) for score in scores if score.task.startswith("all")] == [("alike", 200)]
    assert "longer is not averaged over tasks, on which it differs in frames." in notes


def test_gaps_are_flagged_and_left_out():
    for seed in range(3):
        make_run(f"runs/sim{seed}", {"train": [100] * (1 + seed), **({"video_hard": [5]} if seed else {})}, seed=seed)
    make_run("runs/rad0", {"train": [100]}, "rad")
    make_run("runs/rad1", {"train": [900]}, "rad", seed=1, finished=False)
    shutil.copytree("runs/sim0", "runs/sim0 copy")
    scores, _, notes = report()
    assert [(score.mode, score.method, score.n) for score in scores] == [
        ("train", "rad", 1),
        ("train", "sim", 3),
        ("video_hard", "sim", 2),
    ]
    assert notes == [
        "Left out, as it has not finished: runs/rad1",
        "Left out, as it repeats the seed and settings of runs/sim0: runs/sim0 copy",
        "Missing seeds of rad on walker-walk: 1, 2",
        "Not scored in video_hard at its last frame: runs/sim0",
        "Seeds of sim on walker-walk have from 1 to 3 episodes in train.",
    ]
    assert all(html.escape(note) in (OUT / "index.html").read_text() for note in notes)


def test_the_tasks_that_a_method_lacks_share_a_note():
    for task in ("finger-spin", "walker-stand", "walker-walk"):
        make_run(f"runs/sim-{task}", {"train": [100]}, task=task)
    make_run("runs/rad", {"train": [100]}, "rad")
    assert report()[2] == [
        "No runs of rad on finger-spin; walker-stand",
        "rad is not averaged over tasks: it has 1 of the 3.",
    ]


def test_names_stay_text_in_every_format():
    name = "=a_b_ & <i>$x^{|*"
    make_run("runs/a", {"train": [1]}, name)
    make_run("runs/b", {"train": [1]}, "_hidden")
    report()
    assert read_rows(OUT / "scores.csv")[0]["method"] == read_rows(OUT / "seeds.csv")[0]["method"] == f"'{name}"
    assert (
        r"=a\_b\_ \& \textless{}i\textgreater{}\$x\textasciicircum{}\{\textbar{}{*}" in (OUT / "tables.tex").read_text()
    )
    for page in (
        (OUT / "index.html").read_text(),
        markdown.markdown((OUT / "tables.md").read_text(), extensions=["tables"]),
    ):
        assert "<i>" not in page
        assert [html.unescape(cell) for cell in re.findall("<th(?: [^>]*)?>(.*?)</th>", page)[:3]] == [
            "task",
            name,
            "_hidden",
        ]


def test_curves():
    make_run("runs/a", {"train": [100]})
    make_run("runs/b", {"train": [300]}, seed=2)
    (group,) = group_runs(find_runs([Path("runs")], []), [])
    frames, returns = curve_of(group, "train")
    assert frames.tolist() == [500, 1000] and returns.tolist() == [[50, 100], [150, 300]]
    frames, returns = curve_of(group, TRAINING)
    assert np.isnan(returns[:, frames < 250]).all() and returns[:, np.isin(frames, [500, 1000])].tolist() == [
        [20, 40],
        [22, 42],
    ]


def test_the_interquartile_mean_and_its_interval_are_rliables():
    assert interquartile_mean([0, 1, 2, 3], [4, 5, 6, 1000]) == 3.5
    scores = np.random.default_rng(0).normal([200, 500, 800], [30, 200, 80], (5, 3)).round()
    # rliable 1.2.0: get_interval_estimates with aggregate_iqm and 50,000 resamples.
    assert interquartile_mean(*scores.T) == pytest.approx(474.888889)
    assert stratified_interval(*scores.T) == pytest.approx((429.1, 540.4), abs=3)
    assert stratified_interval([1, 1], [5, 5]) == (3, 3) and stratified_interval([1, 2], [3]) is None


def test_mistakes(refusal):
    assert "There is no folder runs" in refusal("report", "runs")
    make_run("runs/a", {"train": [1]}, finished=False)
    assert "no finished run there, only 1 unfinished" in refusal("report", "runs")
    folder = make_run("runs/b", {"train": [1]})
    Path("index.html").write_text("mine")
    assert "would be replaced" in refusal("report", "runs", "--out", ".") and Path("index.html").read_text() == "mine"
    folder.evaluations.write_text("frames,mode,return\n1000,train,nan\n")
    assert "runs/b cannot be read: eval.csv has the return nan" in refusal("report", "runs")
    folder.evaluations.write_text("frames;mode\n1;train\n")
    assert "runs/b cannot be read" in refusal("report", "runs")

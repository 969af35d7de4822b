from pathlib import Path

import pytest
import yaml
from toys import LIGHT, OFF_POLICY, ON_POLICY

from simrl.config import Config, load_config


def printed(simrl, *arguments):
    return yaml.safe_load(simrl("fit", "--task", "walker_walk", *arguments, "--print_config"))


def test_later_layers_win_and_flags_win_over_all(simrl):
    Path("mine.yaml").write_text("agent: {hidden: 7, trunk: 9, actor_lr: '${agent.critic_lr}'}\nseed: 4\n")
    config = printed(
        simrl,
        "--agent.trunk=3",
        "--config",
        "sim",
        "--config",
        "cpu",
        "--config",
        "mine.yaml",
        "--agent.critic_lr",
        "3e-4",
    )
    assert config["task"] == "walker-walk" and config["seed"] == 4 and config["overlay_images"] == "dead_leaves"
    assert [config["agent"][key] for key in ("hidden", "trunk", "layer_norm", "actor_lr")] == [7, 3, True, 3e-4]
    config = printed(simrl, "--config", "sim", "--config", "mine.yaml", "--config", "cpu")
    assert config["agent"]["hidden"] == 256 and not Path("runs").exists()


@pytest.mark.parametrize("overlay", ["cpu", "debug"])
@pytest.mark.parametrize("method", [*OFF_POLICY, *ON_POLICY])
def test_overlays_fit_every_method_and_a_printed_config_loads_as_itself(method, overlay):
    paper, small = (load_config(layers, {"task": LIGHT}) for layers in ([method], [method, overlay]))
    assert small.objectives.keys() == paper.objectives.keys() and small.bonuses.keys() == paper.bonuses.keys()
    assert (small.view or {}).get("size", small.env.render_size) == {"cpu": 48, "debug": 24}[overlay]
    depths = len(small.encoder["filters"]), len(paper.encoder["filters"])
    if method == "sim-plus":
        assert depths == ({"cpu": 4, "debug": 2}[overlay], 4)
    else:
        assert depths == ((2, 3) if method in ON_POLICY else (3, 11))
    Path("printed.yaml").write_text(small.to_yaml())
    assert load_config(["printed.yaml"]) == small == Config.from_tree(yaml.safe_load(small.to_yaml()))


def test_null_removes_an_entry_and_another_class_starts_afresh():
    settings = {"task": LIGHT, "run_dir": "run", "name": "any"}
    assert load_config(["sim"], settings | {"bonuses.progress": "None"}) == load_config(["sim-no-reward"], settings)
    view = load_config(["rad"], settings | {"view.class_path": "simrl.augment.RandomShift"}).view
    assert view == {"class_path": "simrl.augment.RandomShift", "distance": 4}


@pytest.mark.parametrize(
    ("typed", "count"), [("100k", 100_000), ("1.5M", 1_500_000), ("5e5", 500_000), ("1_000", 1000), ("3.0", 3)]
)
def test_counts_as_people_type_them(simrl, typed, count):
    Path("réglage 1.yaml").write_bytes(f"\ufeffextends: sac\r\nreplay:\r\n  capacity: {typed}  # ok\r\n".encode())
    config = printed(simrl, "--config", "réglage 1.yaml", "--frames", typed)
    assert config["frames"] == config["replay"]["capacity"] == count and isinstance(config["frames"], int)


def test_lists_and_lightnings_init_args(simrl):
    Path("mine.yaml").write_text("extends: sac\nprecision: 32\nagent:\n  init_args: {hidden: 5}\n")
    config = printed(
        simrl,
        "--config",
        "mine.yaml",
        "--encoder.filters=[4, 5]",
        "--encoder.init_args.strides=2,1",
        "--eval.modes=train",
    )
    assert (config["encoder"]["filters"], config["encoder"]["strides"], config["agent"]["hidden"]) == (
        [4, 5],
        [2, 1],
        5,
    )
    assert config["eval"]["modes"] == ["train"] and config["precision"] == "32"


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("--task walker-wlak", "Unknown task 'walker-wlak'. Did you mean 'walker-walk'?"),
        ("--task gym:CartPol-v1", "Did you mean: `CartPole`"),
        ("--task gym:nowhere:Thing-v0", "No module named 'nowhere'"),
        ("--config smi", "'smi' is neither a preset nor a file"),
        ("--config sac", "must come after it"),
        ("--agent.critc_lr=1", "Unknown key 'agent.critc_lr'. Did you mean 'critic_lr'?"),
        ("--frame 10", "Did you mean 'frames'?"),
        ("--objectives.barlw.lr=1", "'objectives.barlw' needs a class_path"),
        ("--objectives.barlw=null", "Did you mean 'barlow'?"),
        ("--objectives.barlow=null", "there is no objective 'barlow'"),
        (
            "--objectives.barlow.batch_size=1",
            "objectives.barlow.batch_size is '1', but it should be greater than or equal to 2",
        ),
        ("--agent.critic_lr=-1e-3", "agent.critic_lr is '-1e-3', but it should be greater"),
        ("--agent.critic_lr=nan", "finite"),
        ("--frames lots", "frames is 'lots', but it should be a valid integer"),
        ("--precision 16", "'auto', '32' or 'bf16'"),
        ("--view.size=99", "crop of size 99 is larger than the 28×28 render"),
        ("--encoder.strides=9,9", "pixels are too few"),
        ("--view.class_path=simrl.augment.RandomCorp", "Did you mean 'RandomCrop'?"),
        ("--view.class_path=elsewhere.Crop", "'elsewhere' does not import"),
        ("--agent.class_path=torch.nn.ReLU", "must be a subclass"),
        ("--agent.augment=overlay", "'agent.augment' needs a class_path"),
        ("--objectives.barlow.augment.class_path=torch.nn.Flatten", "'objectives.barlow' fails on a trial batch"),
        ("--bonuses.update.class_path=simrl.bonuses.Bonus", "cannot be called 'update'"),
        ("--overlay_images nowhere", "does not exist"),
        ("--overlay_images .", "holds no images"),
        ("--eval.modes=color_hard", "Run: simrl data dmcgb"),
        ("--eval.modes=color_synth", "has only the mode train"),
        ("--seed=${nothing}", "'nothing' not found"),
        ("--frames 10000M --replay.capacity=10000M", "--replay.on_disk=true"),
        ("--frames 10000M --replay.capacity=10000M --replay.on_disk", "of disk"),
        ("sim", "Unexpected argument 'sim'"),
    ],
)
def test_a_mistake_is_named_before_any_work(refusal, arguments, message):
    assert message in refusal("fit", "--config", "sim", "--config", "debug", "--task", LIGHT, *arguments.split())
    assert list(Path().iterdir()) == []


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"seed: 1\nagent: {hidden: 4\nframes: 3", "line 3 is not valid YAML"),
        (b"agent:\n\thidden: 4", "line 2 is not valid YAML"),
        (b"seed: 1\nseed: 2", "duplicate key"),
        (b"- seed: 1", "not a list"),
        (b"seed=1", "`key: value` lines"),
        (b"env: 3", "'env' must hold `key: value`"),
        (b"frames: yes", "should be a number"),
        (b"extends: bad.yaml", "extends itself"),
        ("task: é".encode("utf-16"), "Save it as UTF-8"),
        (b"seed: !!python/object/apply:os.getpid []", "not valid YAML"),
        (b"seed: " + b"[" * 9000, "nested more than 32"),
        (b"#" * 100_001, "larger than 100 kB"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_malformed_file_is_named(refusal, content, message):
    Path("bad.yaml").write_bytes(content)
    assert message in refusal("fit", "--config", "sac", "--config", "bad.yaml", "--task", LIGHT)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("fti", "Did you mean 'fit'?"),
        ("", "simrl --help"),
        ("fit --task walker-walk", "No method is chosen"),
        ("fit --config sim", "'task' is not set"),
        ("bench --config sim --steps 3", "should be even"),
        ("eval nowhere", "not a run folder"),
        ("eval nowhere --episode 3", "Did you mean '--episodes'?"),
    ],
)
def test_a_mistaken_command_is_named(refusal, arguments, message):
    assert message in refusal(*arguments.split())


@pytest.mark.parametrize(
    ("earlier", "task"), [*((name, LIGHT) for name in [*OFF_POLICY, *ON_POLICY]), ("db", "ALE/Pong"), ("db", "maze")]
)
def test_a_later_method_replaces_an_earlier_one(earlier, task):
    settings = {"task": task, "run_dir": "run"}
    for later in ("sac", "sim", "svea", "ppo"):
        assert load_config([earlier, later], settings) == load_config([later], settings)


def test_a_layers_parts_for_a_task_yield_to_later_layers():
    Path("first.yaml").write_text("extends: ppo\nseed: 1\nwhen_task: {ALE/B*: {seed: 2, frames: 8}, maze: {seed: 3}}")
    Path("second.yaml").write_text("task: ale/breakout\nframes: 9")
    config = load_config(["first.yaml", "second.yaml"])
    assert (config.seed, config.frames, config.agent["envs"], config.warmup.steps) == (2, 9, 128, 10_000)

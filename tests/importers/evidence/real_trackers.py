"""Writes a small study with each real tracker, offline: `python real_trackers.py TRACKER FOLDER`.

It prints, as JSON, what the tracker's own client reads back. It runs in a process of its own, since
the trackers start threads and change global settings.
"""

import json
import math
import os
import sys
import time
from pathlib import Path

OFFLINE = {
    "MLFLOW_DISABLE_TELEMETRY": "true",
    "MLFLOW_ALLOW_FILE_STORE": "true",
    "DO_NOT_TRACK": "true",
    "WANDB_MODE": "offline",
    "WANDB_ERROR_REPORTING": "false",
    "WANDB_SILENT": "true",
}


def mlflow_study(folder):
    from mlflow import MlflowClient

    read_back = {}
    for name, address in {"mlflow.db": f"sqlite:///{folder}/mlflow.db", "mlruns": f"{folder}/mlruns"}.items():
        client = MlflowClient(address)
        kept, dropped = (
            client.create_experiment(each, f"{folder}/artifacts") for each in ("kept", "dropped")
        )

        def log(run_name, params, losses, experiment=kept, state="FINISHED", client=client):
            id = client.create_run(experiment, run_name=run_name, tags={"team": "vision"}).info.run_id
            for key, value in params.items():
                client.log_param(id, key, value)
            for moment, (step, loss) in enumerate(losses, 1):
                client.log_metric(id, "val/loss", loss, timestamp=moment, step=step)
            client.set_terminated(id, state)
            return id

        first = log("plain", {"arm": "base", "acc": "exact"}, [(0, 3.0), (1, 2.0), (2, 1.5)])
        client.log_metric(first, "acc", 0.9)
        log("resumed", {"arm": "ema"}, [(0, 3.0), (1, 9.0), (2, 2.5), (1, 2.75)])
        log("twin", {"arm": "ema"}, [(0, 3.0), (1, math.nan)], state="FAILED")
        log("twin", {"arm": "ema"}, [(0, math.inf)], state="KILLED")
        client.delete_run(log("deleted", {"arm": "base"}, [(0, 99.0)]))
        log("in a deleted experiment", {"arm": "base"}, [(0, 99.0)], experiment=dropped)
        client.delete_experiment(dropped)
        runs = client.search_runs([each.experiment_id for each in client.search_experiments()])
        read_back[name] = {
            run.info.run_id: [run.info.status, run.data.params["arm"], run.data.metrics["val/loss"]]
            for run in runs
        }
    return read_back


def optuna_study(folder):
    import optuna

    def objective(trial):
        width = trial.suggest_int("width", 8, 64)
        trial.suggest_categorical("act", ["relu", "gelu", None])
        trial.set_user_attr("seconds", 2 * trial.number)
        for step, value in enumerate([1.0, math.nan if trial.number == 1 else 0.5]):
            trial.report(value, step)
        if trial.number == 2:
            raise ValueError
        if trial.number == 3:
            raise optuna.TrialPruned
        return math.inf if trial.number == 4 else 1 / width

    address, sampler = f"sqlite:///{folder}/optuna.db", optuna.samplers.RandomSampler(0)
    study = optuna.create_study(storage=address, sampler=sampler)
    study.optimize(objective, n_trials=6, catch=[ValueError])
    several = f"sqlite:///{folder}/several.db"
    for name in ("deleted", "small", "large"):
        each = optuna.create_study(storage=several, study_name=name, directions=["minimize", "maximize"])
        each.set_metric_names(["latency", "acc"])
        each.optimize(lambda trial: (10.0, 0.5), n_trials=1)
    optuna.delete_study(study_name="deleted", storage=several)
    trials = optuna.load_study(study_name=None, storage=address).trials
    return {str(t.number): [t.state.name, t.params["width"], t.params["act"], t.value] for t in trials}


def tensorboard_study(folder):
    from tensorboard.backend.event_processing.event_accumulator import EventAccumulator
    from tensorboard.summary import Writer
    from tensorboardX import SummaryWriter

    def log(name, values, **options):
        with SummaryWriter(f"{folder}/tb/{name}", **options) as writer:
            for step, value in values:
                writer.add_scalar("val/acc", value, step)
            writer.add_text("note", "not a scalar")
            if name == "tuned":
                writer.add_hparams({"lr": 0.1, "seed": 3, "arm": "ema"}, {"best": 0.9})

    log("tuned", [(0, 0.5), (1, 0.9)])
    log("diverged", [(0, 0.5), (1, math.nan)])
    log("resumed", [(0, 0.5), (1, 0.1), (2, 0.2)], filename_suffix=".1")
    log("resumed", [(1, 0.6)], filename_suffix=".2", purge_step=1)
    log("rerun", [(0, 0.1), (1, 0.7)], filename_suffix=".1")
    log("rerun", [(0, 0.5)], filename_suffix=".2")
    writer = Writer(f"{folder}/tb/tensors")  # as TensorFlow 2 writes them
    for step, value in enumerate([0.5, 0.8]):
        writer.add_scalar("val/acc", value, step)
    writer.close()
    read_back = {}
    for name in ("tuned", "diverged", "resumed", "rerun"):
        events = EventAccumulator(f"{folder}/tb/{name}", size_guidance={"scalars": 0}).Reload()
        read_back[name] = [[each.step, each.value] for each in events.Scalars("val/acc")]
    return read_back


def wandb_study(folder):
    import wandb
    from wandb.proto import wandb_internal_pb2

    settings = wandb.Settings(x_disable_stats=True, x_disable_meta=True, console="off")
    with wandb.init(name="first", config={"opt": {"lr": 0.1}}, dir=folder, settings=settings) as run:
        run.log({"loss": 3, "val": {"acc": 0.5}, "weights": wandb.Histogram([1, 2])})
        run.log({"loss": 2.5, "text": "x" * 70_000}, step=5)  # a record that spans three blocks
        run.summary["best"] = 0.9
        run.config.update({"seed": 3})
    run = wandb.init(name="second", config={"opt": {"lr": 1.0}}, dir=folder, settings=settings)
    run.log({"loss": 9})
    run.log({"loss": math.nan})
    run.finish(exit_code=1)
    config, again = {"net": {"_type": "mlp", "depth": 3}}, f"{folder}/resumed"
    os.mkdir(again)
    for losses in ({0: 9, 1: 5, 2: 4}, {2: 3, 3: 2}):
        time.sleep(1)  # a start's folder is named by its second
        with wandb.init(id="abc", resume="allow", config=config, dir=again, settings=settings) as run:
            for step, loss in losses.items():
                run.log({"loss": loss}, step=step)
    wandb.teardown()
    # Its client reads no local run, so its schema stands in.
    messages = wandb_internal_pb2.DESCRIPTOR.message_types_by_name
    return {name: {field.name: field.number for field in each.fields} for name, each in messages.items()}


if __name__ == "__main__":
    tracker, folder = sys.argv[1:]
    home = str(Path(folder).parent)
    os.environ.update(OFFLINE, HOME=home, WANDB_CONFIG_DIR=home, WANDB_CACHE_DIR=home, WANDB_DATA_DIR=home)
    os.chdir(home)
    print(json.dumps(globals()[f"{tracker}_study"](folder)))

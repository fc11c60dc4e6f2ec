"""Only the loggers that write to local files are run."""

import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from markets import examples_of, walk, write_prices, write_spec
from ruamel.yaml import YAML
from tiny import NETWORK, labelled

import freight
from freight.core.store.cache import digest
from freight.plugins.forecasters.dual_gated import DualGated
from freight.plugins.loggers import opened

LOGS = Path("lightning_logs")


def logs():
    return sorted(path.parent.relative_to(LOGS).as_posix() for path in LOGS.rglob("metrics.csv"))


def network(**settings):
    return {"forecaster": {"use": "dual-gated", **NETWORK, **settings}}


def test_a_log_has_the_settings_and_each_epochs_losses_and_changes_no_result():
    examples, settings = examples_of(walk(), history=4, seed=7), NETWORK | {"use": "net", "epochs": 3, "retrain": True}
    state = DualGated(**settings, logger="csv").fit(examples)
    assert digest(state) == digest(DualGated(**settings).fit(examples))
    first, second = logs()
    assert (first, second) == tuple(
        f"net/target/2020-07-18_horizon_1/{name}/version_0" for name in ("seed_7", "seed_7_retrained")
    )
    rows = pd.read_csv(LOGS / first / "metrics.csv").dropna(subset="epoch")
    assert list(rows["epoch"]) == [1, 2, 3]
    np.testing.assert_allclose(rows[["training_loss", "validation_loss"]], pd.DataFrame(state["curves"]))
    assert YAML().load(LOGS / first / "hparams.yaml").items() >= {("seed", 7), ("lookback", 4)}


def test_tensorboard_reads_back_each_epochs_validation_loss():
    events = pytest.importorskip("tensorboard.backend.event_processing.event_accumulator")
    state = DualGated(**NETWORK | {"epochs": 2}, logger="tensorboard").fit(examples_of(walk(), history=4))
    (folder,) = LOGS.rglob("version_0")
    logged = events.EventAccumulator(str(folder)).Reload().Scalars("validation_loss")
    assert [event.value for event in logged] == pytest.approx(state["curves"]["validation"])


def test_a_run_logs_each_fit_apart_even_where_it_is_saved_in_the_working_directory(tmp_path, monkeypatch):
    dates = write_prices(walk())
    spec = write_spec(network(logger="csv")).resolve()
    (tmp_path / "empty").mkdir()
    monkeypatch.chdir("empty")
    run = freight.run(spec, Path())
    origins = [run.forecasts["origin"].min(), dates[-1]]
    assert logs()[1:] == [f"spec/dual-gated/target/{day:%F}_horizon_3/seed_0/version_0" for day in origins]
    run.forecast("2020-10-06")
    assert len(logs()) == 3  # The first is the fit that sizes the first intervals.


def test_an_ablation_logs_each_variant_under_its_name_and_says_that_the_cache_logs_nothing():
    write_prices(walk())
    spec = write_spec(network(logger="csv"), ablation={"variants": {"../wide": {"model.forecaster.units": 3}}})
    freight.ablate(spec)
    first, again = logs(), freight.ablate(spec)
    assert {log.partition("/dual-gated")[0] for log in first} == {"spec-ablation/_wide", "spec-ablation/base"}
    assert logs() == first
    assert any("from the cache is not trained again" in notice for notice in again.notices)


def test_a_scorers_training_is_logged(freight):
    labelled()
    assert (
        freight("text", "compare", "labels.csv", "--scorer", "{use: fasttext, epochs: 1, logger: csv}").exit_code == 0
    )
    assert logs() == ["fasttext/seed_0/version_0"]


def test_trainings_of_one_name_at_once_each_get_a_folder():
    def log(number):
        with opened("csv", ["same"], {}) as logger:
            logger.log_metrics({"number": number})

    list(ThreadPoolExecutor(8).map(log, range(8)))
    assert sorted(pd.read_csv(LOGS / log / "metrics.csv")["number"].item() for log in logs()) == list(range(8))


@pytest.mark.parametrize("name", ["tensorboard", "mlflow", "wandb"])
def test_a_logger_without_its_package_is_refused_with_the_spec(freight, monkeypatch, name):
    monkeypatch.setitem(sys.modules, name, None)
    members = ["ar", network(logger=name)["forecaster"]]
    result = freight("run", write_spec({"forecaster": {"use": "ensemble", "members": members}}))
    assert result.exit_code == 2
    assert f"`pip install {name}`" in " ".join(result.output.split())


def test_a_saved_model_forecasts_where_its_logger_is_missing(monkeypatch):
    write_prices(walk())
    run = freight.run(write_spec(network(logger="csv")))

    def missing(name):
        raise ValueError(name)

    for module in ("training", "loggers"):
        monkeypatch.setattr(f"freight.plugins.{module}.check_installed", missing)
    assert list(run.forecast("2020-10-06").next["forecast"]) == list(run.next["forecast"])


def test_a_folder_for_the_logs_that_cannot_be_made_is_named():
    LOGS.touch()
    with pytest.raises(freight.InputError, match=r"cannot write in .*lightning_logs"):
        DualGated(**NETWORK, logger="csv").fit(examples_of(walk(), history=4))

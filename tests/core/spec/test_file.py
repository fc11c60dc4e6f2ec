from pathlib import Path

import pytest

from freight.core import InputError
from freight.core.spec.file import parse_settings, read_spec, written_settings

HEAD = "data:\n  target: prices.csv\n"


def spec_of(text, *settings):
    Path("spec.yaml").write_text(text)
    return read_spec(Path("spec.yaml")).changed(parse_settings(settings), "--set").spec()


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (
            HEAD + "model:\n  decomposer:\n    use: vmd\n    mode: 3\n",
            'spec.yaml:6: model.decomposer has no setting "mode". Did you mean "modes"?',
        ),
        (HEAD + "modle: {}\n", 'spec.yaml:3: the spec has no setting "modle". Did you mean "model"?'),
        (
            HEAD + "model:\n  aggregators:\n    - count\n    - cis\n",
            'spec.yaml:6: model.aggregators.1: there is no aggregator "cis". Did you mean "csi"?',
        ),
        (HEAD + "model: {forecaster: vmd}", "it is a plugin of kind decomposer"),
        (HEAD + "model: {forecaster: {lags: 3}}", "spec.yaml:3: model.forecaster: name the forecaster"),
        (HEAD + "backtest:\n  horizon: 0\n", "spec.yaml:4: backtest.horizon is 0, but should be greater"),
        (HEAD + "backtest: {refit: often}", "backtest.refit is \"often\", but should be 'never', or should be"),
        (HEAD + "backtest: {start: 2020-02-30}", "spec.yaml:3: backtest.start"),
        (HEAD + "backtest: {start: 2020-02-03, test: 0.1}", "Keep one"),
        (HEAD + "seed: 1\nseed: 2\n", "spec.yaml:4: not valid YAML: found duplicate key"),
        (HEAD + "name: ../up", "spec.yaml:3: name: the name is also the run folder's"),
        ("data: {news: a.csv}", "spec.yaml:1: data: data.target is missing"),
        ("data: {target: '${NOT_SET_ANYWHERE}/a.csv'}", "the environment variable NOT_SET_ANYWHERE is not set"),
        ("data: !!python/object/apply:os.getcwd []", "not valid YAML"),
        ("data: &loop [*loop]", "limit"),
        ("", "is not a spec"),
    ],
)
def test_a_mistake_gives_file_line_key_and_remedy(text, message):
    with pytest.raises(InputError) as error:
        spec_of(text)
    assert message in str(error.value)


def test_paths_are_relative_to_the_spec_and_expand_variables(tmp_path, monkeypatch):
    monkeypatch.setenv("YEAR", "2020")
    Path("specs").mkdir()
    Path("specs/bdi.yaml").write_text("data: {target: '../${YEAR}/$price.csv'}")
    spec = read_spec(Path("specs/bdi.yaml")).spec()
    assert (spec.name, spec.data.target.path.written) == ("bdi", str(tmp_path / "2020" / "$price.csv"))


def test_settings_reach_into_bare_names_and_lists():
    text = HEAD + "model: {decomposer: vmd, aggregators: [csi]}"
    spec = spec_of(text, "model.decomposer.modes=3", "model.aggregators.0.decay=1e-2", "data.target.end=2020-05-01")
    assert (spec.model.decomposer.modes, spec.model.aggregators[0].decay) == (3, 0.01)
    assert (spec.data.target.path.name, str(spec.data.target.end)) == ("prices.csv", "2020-05-01")


TEXTS = ["%d/%m/%Y", ",", "2024", "No", "true", "1.10", "007", "2024_01", "C5: $/t", "Price #2", "#", "[Close]", "a=b"]


@pytest.mark.parametrize("text", TEXTS)
def test_a_key_that_takes_text_takes_it_as_written_or_in_quotes(text):
    in_specs = ["data.target.sheet", "data.targets.a.b.curve.value", "data.target.where.code", "data.news.path", "name"]
    of_files = ["date_format", "forecast", "where.code", "news.text", "curve.value", "cape.value"]
    for keys in (in_specs, of_files):
        for written in (text, f'"{text}"'):
            settings = [f"{key}={written}" for key in keys]
            assert parse_settings(settings, of_files=keys is of_files) == dict.fromkeys(keys, text)


@pytest.mark.parametrize("title", ['"A" and "B"', "'A' and 'B'"])
def test_a_text_that_only_begins_and_ends_with_quotes_keeps_them(title):
    assert parse_settings([f"report.title={title}"]) == {"report.title": title}


def test_any_other_value_is_yaml():
    of_files = ["where={route: C5}", "accept=[2024-09-23]", "news.include=[a, b]", "news.delay=2", "sheet=null"]
    assert list(parse_settings(of_files, of_files=True).values()) == [
        *({"route": "C5"}, ["2024-09-23"], ["a", "b"], 2, None)
    ]
    in_specs = ["data.covariates.value={path: a.csv}", "data.covariates.oil.delay=2", "model.forecaster.label=1.10"]
    assert list(parse_settings(in_specs).values()) == [{"path": "a.csv"}, 2, 1.1]


@pytest.mark.parametrize("name", ["C5.TC", "VLSFO 0.5%", "380", "CL=F", "No."])
def test_a_setting_as_freight_writes_it_reaches_a_target_of_any_name(name):
    advised = written_settings({f"data.targets.{name}.accept": ["2024-09-23"], f"data.targets.{name}.sheet": "1.10"})
    targets = spec_of(f"data: {{targets: {{C5: a.csv, '{name}': b.csv}}}}", *advised).data.targets
    assert (list(targets), str(*targets[name].accept), targets[name].sheet) == (["C5", name], "2024-09-23", "1.10")


def test_a_mistake_in_a_setting_is_not_blamed_on_the_file():
    with pytest.raises(InputError, match=r'^--set: backtest has no setting "horizn"'):
        spec_of(HEAD + "backtest: {test: 0.3}", "backtest.horizn=3")


def test_a_spec_cannot_take_a_baselines_name():
    assert spec_of(HEAD + "name: naive").name == "naive-spec"


@pytest.mark.parametrize("other", ["'18:00'", "1800"])
def test_two_cut_offs_that_differ_are_refused(other):
    text = HEAD + f"  news: {{path: news.csv, cutoff: 07:30 next day}}\nbacktest: {{cutoff: {other}}}"
    with pytest.raises(InputError, match="are one setting"):
        spec_of(text)

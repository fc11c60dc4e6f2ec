import pytest

from freight.core.sources.forecast_columns import model_columns


def found_in(header, given=None, wide=True):
    labels = dict(enumerate(header.split(",")))
    models = model_columns(labels, header.split(",").index(given) if given else None, wide)
    return {model: {key: labels[column] for key, column in columns.items()} for model, columns in models.items()}


@pytest.mark.parametrize(
    ("header", "level"),
    [
        ("M,M-lo-80,M-hi-80", "80"),
        ("M,M-lo-97.5,M-hi-97.5,M-median,M-loc,M-logits,M-total_count,M-mu-1", "97.5"),
        ("M-median,M-lo-80.0,M-hi-80.0", "80"),
        ("M,M-q-10,M-q-90,M-q-50,M-q-99", "80"),
        ("M-q-50,M-q-2.5,M-q-97.5", "95"),
        ("M_ql0.5,M_ql0.1,M_ql0.9", "80"),
        ("M,M-ql0.07,M-ql0.93", "86"),
        ("M,M_q0.050,M_q0.950,M_lower,M_upper", "90"),
        ("M,m_p10,M_P90", "80"),
        ("M,0.1,0.9,0.5", "80"),
        ("M,lower_80,upper_80", "80"),
        ("M,Lo 95,Hi 95", "95"),
    ],
)
def test_bounds_and_quantiles_are_no_models_and_a_pair_of_them_is_an_interval(header, level):
    point, lower, upper, *_ = header.split(",")
    assert found_in(header) == {"M": {"forecast": point, f"lower_{level}": lower, f"upper_{level}": upper}}


def test_a_table_of_bare_quantiles_goes_by_its_mean_or_else_by_its_median():
    bounds = {"lower_80": "0.1", "upper_80": "0.9"}
    assert found_in("0.1,0.5,0.9,mean", wide=False) == {"": {"forecast": "mean", **bounds}}
    assert found_in("0.1,0.5,0.9,spot", wide=False) == {"": {"forecast": "0.5", **bounds}}
    assert found_in("0.1,0.5,0.9,mean", given="0.5") == {"": {"forecast": "0.5", **bounds}}


def test_a_model_whose_name_only_resembles_a_quantiles_stays_a_model():
    names = ["ses-0.1", "ses-0.9", "AR-p2", "ensemble-median", "HistoricMean", "mean", "Iraq10", "Delhi-80"]
    names += ["Median", "ses", "AR", "AR-p50", "AR_mean", "AR-median", "AR-tuned", "MA-q2", "Q4", "log-scale"]
    assert list(found_in(",".join(names))) == names

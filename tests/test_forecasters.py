"""What every forecaster promises, how a list is blended, and how little a new model takes."""

import numpy as np
import pytest
import xarray as xr
from sklearn.dummy import DummyRegressor
from sklearn.linear_model import Ridge
from sklearn.tree import DecisionTreeRegressor

import xr_embed
from tests.forecast_data import annual, henon, lorenz, monthly, statuses
from tests.new_model import Damped
from tests.random_series import red_noise
from tests.test_plots import _plain_axes_and_no_windows  # noqa: F401  (a fixture)
from xr_embed.fronts.cli.main import main
from xr_embed.kernels.prediction import catalogue
from xr_embed.kernels.prediction.models.automatic import AUTO

ISSUED = ["forecast", "lower", "upper"]
SIZE, START = 320, 240


def panel():
    """Seasonal noise with a gap, a map and a flow."""
    values = [annual(SIZE, 3) + red_noise(0, SIZE), henon(SIZE), lorenz(5 * SIZE)[::5]]
    x = monthly(np.array(values))
    x[0, 100:103] = np.nan
    return x


def candidates():
    own = [each.forecaster for each in AUTO.members] + list(AUTO.maps)
    return {f"{each.name} of auto": each for each in own}


FORECASTERS = catalogue.by_name() | candidates() | {"damped": Damped()}
# Unlike a matrix product, a tree rounds alike however many states it is asked about.
TREE = DecisionTreeRegressor(max_depth=3, random_state=0)
MODELS = {name: name for name in FORECASTERS} | {"regressor": TREE, "list": ["ar", TREE]}


@pytest.mark.parametrize("name", MODELS)
def test_no_forecaster_reads_the_future(name, monkeypatch):
    """Each of the default's candidates runs alone too, where no small weight can hide a leak."""
    named = catalogue.by_name()
    monkeypatch.setattr(catalogue, "by_name", lambda: named | FORECASTERS)
    x = panel() + (20 + np.arange(SIZE) / 5) * name.startswith("log")
    other = x.shift(time=-1).fillna(0) + red_noise(1, x.shape)
    options = {"model": MODELS[name], "cycle": "annual", "candidates": True}

    def issued(size, future):
        own, predictor = (each.where(np.arange(SIZE) < size, future) for each in (x, other))
        past = own.embed.hindcast(3, start=x.time[START], predictors=predictor, **options)
        return past[[*ISSUED, "weight"]].sel(init=slice(x.time[size - 1]))

    whole = issued(SIZE, 0)
    assert whole.upper.notnull().any()
    for size, future in [(START + 1, 50.0), (START + 55, -x)]:
        cut = issued(size, future)
        xr.testing.assert_equal(cut, whole.sel(init=cut.init))
    known = slice(x.time[START])
    first = x.sel(time=known).embed.forecast(3, predictors=other.sel(time=known), **options)
    np.testing.assert_array_equal(
        first[ISSUED].to_dataarray(), whole[ISSUED].isel(init=0).to_dataarray()
    )


def test_a_new_model_is_one_class_and_one_line(monkeypatch, tmp_path):
    monkeypatch.setattr(catalogue, "MODELS", [*catalogue.MODELS, Damped])
    x = monthly(red_noise(0, (4, 400), memory=0.8))
    ahead = x.embed.forecast(2, model="damped")
    median = x.median("time")
    np.testing.assert_allclose(ahead.forecast[:, 1], median + 0.64 * (x[:, -1] - median))
    assert ((ahead.lower < ahead.forecast) & (ahead.forecast < ahead.upper)).all()
    assert xr_embed.as_words(ahead.chosen_model).values.tolist() == ["damped"] * 4

    scores = (x + annual(400, 9)).chunk(series=2).embed.skill(model="damped", cycle="annual")
    assert (abs(scores.rmse.sel(forecaster="damped") - 1) < 0.2).all()
    blend = x.embed.forecast(model=["damped", "mean"], candidates=True)
    assert (blend.weight.sel(candidate="damped") > 0.99).all()
    x.rename("x").to_netcdf(tmp_path / "in.nc")
    paths = [str(tmp_path / "in.nc"), "-o", str(tmp_path / "out.nc")]
    assert main(["forecast", *paths, "--model", "damped", "--lead", "2"]) == 0
    assert (
        xr.load_dataset(tmp_path / "out.nc").forecast.transpose(..., "lead").equals(ahead.forecast)
    )


def test_the_stored_codes_keep_their_numbers():
    released = "none simplex smap linear regressor persistence mean ar climatology kernel"
    assert panel().embed.forecast().chosen_model.flag_meanings.startswith(released)


def test_the_help_names_every_model():
    assert all(f'"{name}"' in xr_embed.forecast.__doc__ for name in catalogue.by_name())


def test_auto_in_a_list_stands_for_its_candidates():
    alone = panel().embed.hindcast(2, candidates=True)
    for model in (["auto"], ["auto", "ar", "auto"]):
        xr.testing.assert_equal(panel().embed.hindcast(2, model=model, candidates=True), alone)
    more = panel().embed.hindcast(2, model=["auto", Ridge()], candidates=True)
    assert {*more.candidate.values} == {*alone.candidate.values, "Ridge"}


def test_a_kernel_model_that_is_named_counts_where_the_default_would_try_none():
    x = monthly(red_noise(0, 300))
    weights = [
        x.embed.hindcast(model=m, candidates=True).weight for m in ("auto", ["auto", "kernel"])
    ]
    assert [bool(each.sel(candidate="kernel").any()) for each in weights] == [False, True]


def test_the_picture_of_weights_stacks_those_that_count():
    weight = panel()[1:].embed.hindcast(2, model=["mean", "kernel"], candidates=True).weight
    [axes] = xr_embed.plot(weight).axes
    assert [text.get_text() for text in axes.get_legend().texts] == ["kernel"]
    np.testing.assert_allclose([bar.get_height() for bar in axes.patches], [1, 1], atol=0.005)


@pytest.mark.parametrize(
    "model", ["auto", ["auto", "kernel"], ["simplex", "linear", Ridge()], "smap"]
)
@pytest.mark.parametrize("state", [None, "series"])
def test_weights_sum_to_one_wherever_there_is_a_forecast(model, state):
    x = panel()
    x[0, 300] = np.nan
    past = x.embed.hindcast([1, 7], model=model, state=state, candidates=True)
    assert past.weight.dims == ("series", "init", "lead", "candidate")
    assert past.weight.min() >= 0
    total = past.weight.sum("candidate", skipna=False)
    np.testing.assert_allclose(total, past.forecast * 0 + 1, atol=1e-12)


def test_the_weights_show_what_suits_each_series():
    best = panel().embed.forecast(candidates=True).weight.isel(lead=0).idxmax("candidate")
    assert best[0].item() in ("ar", "ridge", "decay")
    assert best[1:].values.tolist() == ["kernel", "kernel"]


def test_a_blend_is_the_weighted_mean_of_its_members():
    x, names = monthly(red_noise(0, (3, 300), memory=0.6)), ["mean", "persistence", "linear"]
    options = {"cycle": None, "tau": 1, "d": 2}
    blend = x.embed.hindcast(2, model=names, candidates=True, **options)
    members = [x.embed.hindcast(2, model=name, **options).forecast for name in names]
    expected = (xr.concat(members, blend.candidate) * blend.weight).sum("candidate")
    xr.testing.assert_allclose(blend.forecast, expected)


def test_a_regressor_that_knows_better_takes_the_weight():
    class Knowing:
        def fit(self, vectors, targets):
            pass

        def predict(self, vectors):
            return 1 - 1.4 * vectors[:, 1] ** 2 + 0.3 * vectors[:, 0]

    model = [DummyRegressor(), "linear", Knowing(), DummyRegressor(strategy="median")]
    ahead = henon(300).embed.forecast(model=model, tau=1, d=2, candidates=True)
    assert ahead.candidate.values.tolist() == [
        "DummyRegressor",
        "linear",
        "Knowing",
        "DummyRegressor_2",
    ]
    assert ahead.weight.sel(candidate="Knowing") > 0.999


def test_a_blend_does_without_a_regressor_that_fails():
    class Broken(DummyRegressor):
        def fit(self, vectors, targets):
            raise ArithmeticError("no")

    x = monthly(red_noise(0, 100))
    with pytest.warns(UserWarning, match="Broken failed"):
        found = [
            x.embed.forecast(model=each, candidates=True)
            for each in (["mean", Broken()], [Broken()])
        ]
    assert [statuses(each) for each in found] == [["ok"], ["model_failed"]]
    assert found[0].weight.values.tolist() == [[1, 0]]


def test_skill_scores_blends_side_by_side():
    scores = panel().embed.skill(model={"two": ["mean", "simplex"], "one": "mean"})
    assert (scores.rmse.sel(forecaster="two")[1:] < scores.rmse.sel(forecaster="one")[1:] / 2).all()
    assert panel().embed.skill(model=["mean", "ar"]).forecaster[0] == "mean+ar"


@pytest.mark.parametrize(
    ("model", "error"), [([], ValueError), (["auto", "other"], ValueError), ([["ar"]], TypeError)]
)
def test_bad_lists_are_refused(model, error):
    with pytest.raises(error, match="model"):
        panel().embed.forecast(model=model)


@pytest.mark.parametrize(
    ("words", "dim", "labels"),
    [
        ("forecast --model mean+ar --candidates", "candidate", ["mean", "ar"]),
        ("hindcast --model mean,ar --candidates", "candidate", ["mean", "ar"]),
        ("skill --model mean+ar,linear", "forecaster", ["mean+ar", "linear"]),
    ],
)
def test_blends_in_the_shell(words, dim, labels, tmp_path, capsys):
    panel().rename("x").to_netcdf(tmp_path / "in.nc")
    paths = [str(tmp_path / "in.nc"), "-o", str(tmp_path / "out.nc")]
    assert main([*words.split(), *paths, "--plot", str(tmp_path / "out.png")]) == 0
    assert xr.load_dataset(tmp_path / "out.nc")[dim].values.tolist()[:2] == labels
    assert ("Weights  ar " in capsys.readouterr().out) == (dim == "candidate")

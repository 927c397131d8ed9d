"""Learning linear-Gaussians: least squares, EM, and what the cases cannot tell."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn.mixture import GaussianMixture

import pgm
from tests.reference.mixed import public_network, random_network


@pytest.fixture
def people():
    rng = np.random.default_rng(0)
    sex = rng.choice(["f", "m"], 400)
    height = np.where(sex == "f", 165, 178) + 6 * rng.standard_normal(400)
    weight = -60 + 0.8 * height + 9 * rng.standard_normal(400)
    return pd.DataFrame({"Sex": sex, "Height": height, "Weight": weight})


GRAPH = "Sex -> Height -> Weight"


def test_estimates_and_errors_are_those_of_least_squares(people):
    net = pgm.BayesNet.fit(people, GRAPH)
    line, found = stats.linregress(people["Height"], people["Weight"]), net.estimates("Weight")
    assert found["estimate"].tolist()[:2] == pytest.approx([line.intercept, line.slope])
    assert found["error"].tolist()[:2] == pytest.approx([line.intercept_stderr, line.stderr])
    assert net.cpt("Height").sd == pytest.approx(people.groupby("Sex")["Height"].std().tolist())
    plain = pgm.BayesNet.fit(people, GRAPH, equivalent_sample_size=0)
    assert plain.cpt("Height").sd == pytest.approx(people.groupby("Sex")["Height"].std(0).tolist())


def test_an_update_is_the_fit_to_all_rows(people):
    whole = pgm.BayesNet.fit(people, GRAPH)
    updated = pgm.BayesNet.fit(people[:150], GRAPH).update(people[150:])
    for name in "Height", "Weight":
        pd.testing.assert_frame_equal(updated.estimates(name), whole.estimates(name))
    assert updated.cpt("Sex").values == pytest.approx(whole.cpt("Sex").values)


def test_numbers_written_by_hand_count_as_ten_cases():
    net = pgm.BayesNet([pgm.LinearGaussian(pgm.Continuous("X"), 0, sd=1)])
    assert net.update({"X": [3.0] * 5}).cpt("X").intercept == pytest.approx(1)


def test_weights_count_as_repeats(people):
    weights = np.arange(400) % 4 + 1
    weighted = pgm.BayesNet.fit(people, GRAPH, weights=weights)
    repeated = pgm.BayesNet.fit(people.loc[people.index.repeat(weights)], GRAPH)
    pd.testing.assert_frame_equal(weighted.estimates("Weight"), repeated.estimates("Weight"))


def test_a_file_gives_what_its_frame_gives(people, tmp_path):
    people.to_csv(tmp_path / "people.csv", index=False)
    with open(tmp_path / "people.csv", "a") as file:
        file.write(",,\n")
    from_file = pgm.BayesNet.fit(tmp_path / "people.csv", GRAPH)
    assert from_file.cpt("Weight") == pgm.BayesNet.fit(people, GRAPH).cpt("Weight")


def test_the_user_settles_doubtful_columns():
    rows = {"Stars": [1, 2, 3, 4, 5] * 8, "Year": list(range(1980, 2020))}
    net = pgm.BayesNet.fit(rows, "Stars; Year")
    assert [type(own) for own in net.variables.values()] == [pgm.Variable, pgm.Continuous]
    net = pgm.BayesNet.fit(rows, "Stars; Year", continuous="Stars", states={"Year": rows["Year"]})
    assert [type(own) for own in net.variables.values()] == [pgm.Continuous, pgm.Variable]


def test_what_cannot_be_learned_is_named(people):
    with pytest.raises(pgm.InvalidInput, match=r"bins=\{'Height': 4\}"):
        pgm.BayesNet.fit(people, "Height -> Sex")
    with pytest.raises(pgm.InvalidInput, match="Inches is a linear function of Height"):
        pgm.BayesNet.fit(
            people.assign(Inches=people["Height"] / 2.54), "Height -> Weight <- Inches"
        )
    with pytest.raises(pgm.InvalidInput, match=r"One is constant, at 0\.1"):
        pgm.BayesNet.fit(people.assign(One=0.1), "One -> Weight", continuous="One")
    with pytest.raises(pgm.InvalidInput, match="row 3 has inf"):
        pgm.BayesNet.fit(people.replace(people["Height"][3], np.inf), GRAPH)
    people.loc[:199, "Height"] = people.loc[200:, "Weight"] = np.nan
    with pytest.raises(pgm.InvalidInput, match="Weight are observed together in 0 cases"):
        pgm.BayesNet.fit(people, GRAPH)


def test_a_rare_state_borrows_from_the_others(people):
    people.loc[0, "Sex"] = "x"
    net = pgm.BayesNet.fit(people, GRAPH)
    assert 5 < net.cpt("Height").sd[2] < 15
    assert net.estimates("Height").loc["x", "error"].isna().all()
    with pytest.raises(pgm.NotIdentified, match="Sex=x"):
        net.do({"Sex": "x"}).query("Weight")
    with pytest.raises(pgm.InvalidInput, match="Sex=x are too few"):
        pgm.BayesNet.fit(people, GRAPH, equivalent_sample_size=0)


@pytest.mark.parametrize("gaps", [0, 0.1])
def test_a_point_mass_is_learned(data, gaps):
    truth = public_network(data / "gaussian" / "healthcare.json")
    rows = truth.sample(2000, seed=0)
    rows = rows.mask(np.random.default_rng(0).random(rows.shape) < gaps)
    net = pgm.BayesNet.fit(rows, truth.graph)
    assert net.query("D", {"H": "none"}).to_dict() == {"mean": 0, "sd": 0}
    assert net.log_likelihood(rows).mean() > truth.log_likelihood(rows).mean()


@pytest.mark.parametrize("seed", range(5))
def test_em_ends_at_a_peak_of_the_likelihood(seed):
    rng = np.random.default_rng(seed)
    truth = random_network(rng, nodes=4, discrete=0.4 * (seed > 1))
    rows = truth.sample(600, seed=0)
    rows = rows.mask(rng.random(rows.shape) < 0.2).dropna(how="all")
    net = pgm.BayesNet.fit(rows, truth.graph, equivalent_sample_size=0)
    peak = net.log_likelihood(rows).mean()
    assert net.fitting.history[-1] == pytest.approx(peak, abs=1e-7)
    assert min(np.diff(net.fitting.history)) > -1e-10
    for own in net.factors:
        for _ in range(3 * isinstance(own, pgm.LinearGaussian)):
            moved = own.unchecked(
                own.variables, own.numbers + rng.normal(0, 1e-3, own.numbers.shape)
            )
            assert net.with_cpts(moved).log_likelihood(rows).mean() < peak + 1e-8


@pytest.mark.parametrize("unit", [1, 1e-8, 1e8])
def test_a_mixture_is_found_in_any_units(unit):
    rng = np.random.default_rng(0)
    values = np.concatenate(
        [rng.normal(m, s, n) for m, s, n in [(0, 1, 500), (6, 0.5, 300), (12, 2, 200)]]
    )
    net = pgm.BayesNet.fit({"X": unit * values}, "Kind -> X", latent={"Kind": 3}, seed=0)
    peer = GaussianMixture(3, tol=1e-10, means_init=[[0], [6], [12]]).fit(values[:, None])
    assert net.cpt("X").intercept / unit == pytest.approx(peer.means_.ravel(), abs=1e-3)
    assert (net.cpt("X").sd / unit) ** 2 == pytest.approx(peer.covariances_.ravel(), rel=1e-3)
    assert net.cpt("Kind").values == pytest.approx([0.5, 0.3, 0.2], abs=0.01)


def test_a_few_labels_name_the_components():
    rng = np.random.default_rng(0)
    values = np.concatenate([rng.normal(10, 1, 200), rng.normal(0, 1, 200)])
    labels = ["a"] * 3 + [None] * 394 + ["b"] * 3
    net = pgm.BayesNet.fit({"Kind": labels, "X": values}, "Kind -> X", seed=0)
    assert net.cpt("X").intercept == pytest.approx([10, 0], abs=0.3)


def test_a_component_may_not_shrink_onto_one_value():
    values = np.concatenate([np.zeros(300), np.random.default_rng(0).normal(5, 1, 300)])
    with pytest.raises(pgm.NotConverged, match="shrank onto a single value"):
        pgm.BayesNet.fit({"X": values}, "Kind -> X", latent={"Kind": 2}, seed=0)


def test_a_factor_model_gives_its_loadings():
    rng, loadings = np.random.default_rng(0), np.array([2.0, -1.0, 0.5, 1.5])
    rows = pd.DataFrame(
        rng.normal(size=(5000, 1)) * loadings + rng.normal(size=(5000, 4)), columns=list("ABCD")
    )
    graph = "F -> A; F -> B; F -> C; F -> D"
    net = pgm.BayesNet.fit(rows, graph, latent={"F": "continuous"}, seed=0)
    assert [net.cpt(name).coefficients["F"] for name in "ABCD"] == pytest.approx(loadings, abs=0.07)
    assert net.query("F").to_dict() == pytest.approx({"mean": 0, "sd": 1}, abs=1e-4)
    assert net.estimates("A")["error"].isna().all()
    confounded = pgm.BayesNet.fit(rows, "F -> A -> B <- F", latent={"F": "continuous"}, seed=0)
    with pytest.raises(pgm.NotIdentified):
        confounded.do({"A": 1}).query("B")


def test_edits_keep_the_distribution_or_the_closest_one(people):
    net = pgm.BayesNet.fit(people, GRAPH)
    before = net.query("Weight").to_dict()
    wider = net.with_edge("Sex", "Weight")
    assert wider.query("Weight").to_dict() == pytest.approx(before)
    assert wider.without_edge("Sex", "Weight").cpt("Weight").numbers == pytest.approx(
        net.cpt("Weight").numbers
    )
    assert net.without("Height").cpt("Weight").rows[0] == pytest.approx(list(before.values()))
    assert net.rename({"Weight": "W"}).estimates("W").equals(net.estimates("Weight"))
    assert isinstance(net.without(["Height", "Weight"]), pgm.DiscreteModel)
    with pytest.raises(pgm.InvalidInput, match="Sex is discrete"):
        net.without_edge("Sex", "Height").with_edge("Height", "Sex")


def test_a_value_that_other_states_have_too_is_no_point_mass():
    amounts = np.append(np.zeros(875), np.random.default_rng(0).uniform(1, 9, 125))
    net = pgm.BayesNet.fit({"K": ["a"] * 25 + ["b"] * 975, "X": amounts}, "K -> X")
    assert net.query("K", {"X": 0})["a"] < 0.15


@pytest.mark.parametrize("gaps", [0, 0.1])
def test_a_parent_that_is_constant_in_a_state_costs_only_its_slope(gaps):
    rng, admitted = np.random.default_rng(0), np.arange(400) < 200
    stay = admitted * rng.normal(5, 1, 400)
    cost = np.where(admitted, rng.normal(5000 + 1000 * stay, 500), rng.normal(20, 2, 400))
    rows = pd.DataFrame({"Admitted": admitted, "Stay": stay, "Cost": cost})
    rows = rows.mask(rng.random(rows.shape) < gaps)
    net = pgm.BayesNet.fit(rows, "Admitted -> Stay -> Cost; Admitted -> Cost")
    forced = net.do({"Admitted": False}).query("Cost")
    assert (forced.mean, forced.sd) == pytest.approx((20, 2), abs=0.3)
    assert net.estimates("Cost").loc[False, "error"].isna().tolist() == [False, True, False]
    with pytest.raises(pgm.NotIdentified, match="Admitted=False"):
        net.do({"Stay": 3}).query("Cost")


def test_a_rare_state_keeps_its_own_mean():
    rng = np.random.default_rng(0)
    values = [*rng.normal(0, 1, 100), *rng.normal(1000, 1, 100), 5.1, 5.3, 4.9]
    net = pgm.BayesNet.fit({"K": [0] * 100 + [1] * 100 + [2] * 3, "X": values}, "K -> X")
    assert net.cpt("X").rows[2] == pytest.approx([5.1, 0.7], abs=0.1)


def test_a_network_given_as_the_graph_brings_its_variables():
    kind, count = pgm.Variable("K", 2), pgm.Continuous("N", title="Claims")
    net = pgm.BayesNet([pgm.CPT(kind, [0.5, 0.5]), pgm.Poisson(count, [1, 1], kind)])
    again = pgm.BayesNet.fit({"K": [0, 0, 1], "N": [1, 2, 7]}, net)
    assert (again.cpt("N").rate.tolist(), again.variables["N"].title) == ([1.5, 7], "Claims")
    with pytest.raises(pgm.InvalidInput, match=r"count, and the table has 2\.5"):
        net.update({"N": [2.5]})


def test_decimal_commas_are_read_unless_they_could_mark_thousands(people, tmp_path):
    people.round(1).to_csv(tmp_path / "people.csv", index=False, sep=";", decimal=",")
    for options in {}, {"bins": {"Weight": [70], "Height": [170]}}:
        from_file = pgm.BayesNet.fit(tmp_path / "people.csv", GRAPH, **options)
        assert from_file.factors == pgm.BayesNet.fit(people.round(1), GRAPH, **options).factors
    with pytest.raises(pgm.InvalidInput, match="'1,000' is no plain number"):
        pgm.BayesNet.fit({"X": [f"1,{number:03}" for number in range(50)]}, "X")


@pytest.mark.parametrize("seed", range(3))
def test_values_missing_at_random_make_no_false_collider(people, seed):
    people.loc[people["Height"] > 172, "Weight"] = np.nan
    assert pgm.learn_structure(people, seed=seed).compare(pgm.DAG(GRAPH)).distance == 0


def test_fractional_weights_keep_their_proportions_across_updates(people):
    people = people.assign(w=np.repeat([0.1, 1.5], 200))
    people.loc[200:, "Height"] += 30
    whole = pgm.BayesNet.fit(people, GRAPH, 0, weights="w")
    first = pgm.BayesNet.fit(people[:200], GRAPH, 0, weights="w")
    updated = first.update(people[200:], weights="w")
    assert first.counts("Sex").values.sum() == pytest.approx(20)
    assert updated.cpt("Sex").values == pytest.approx(whole.cpt("Sex").values)
    assert updated.cpt("Height").intercept == pytest.approx(whole.cpt("Height").intercept)
    assert updated.cpt("Weight").numbers == pytest.approx(whole.cpt("Weight").numbers, rel=0.01)


def test_a_row_that_no_case_informs_is_not_made_up(people):
    smokes = np.where(people["Weight"] > 80, "yes", "no")
    rows = people.assign(Smokes=np.where(people["Sex"] == "f", None, smokes))
    with pytest.raises(pgm.InvalidInput, match="anything about Smokes given Sex=f"):
        pgm.BayesNet.fit(rows, "Smokes <- Sex -> Height", 0)
    people.loc[(people["Sex"] == "f") | (people.index > 99), "Height"] = np.nan
    with pytest.raises(pgm.InvalidInput, match="anything about Height given Sex=f"):
        pgm.BayesNet.fit(people, "Sex -> Height", 0, seed=0)
    net = pgm.BayesNet.fit(people, "Sex -> Height", seed=0)
    assert net.do({"Sex": "m"}).query("Height").mean == pytest.approx(people["Height"].mean())
    with pytest.raises(pgm.NotIdentified, match="Sex=f"):
        net.do({"Sex": "f"}).query("Height")


def test_maximum_likelihood_learns_rows_that_only_other_variables_inform(people):
    people.loc[(people["Sex"] == "f") | (people.index > 99), "Height"] = np.nan
    net = pgm.BayesNet.fit(people, GRAPH, 0, seed=0)
    women = people["Weight"][people["Sex"] == "f"]
    assert net.query("Weight", {"Sex": "f"}).mean == pytest.approx(women.mean(), abs=0.01)
    mixture = pgm.BayesNet.fit(people, "Kind -> Weight", 0, latent={"Kind": 2}, seed=0)
    assert mixture.query("Weight").mean == pytest.approx(people["Weight"].mean())


def test_two_states_that_no_row_is_labelled_with_are_refused(people):
    people["Sex"] = people["Sex"].where((people["Sex"] == "f") & (people.index < 60))
    with pytest.raises(pgm.InvalidInput, match="which state of Sex is 'boy' and which is 'man'"):
        pgm.BayesNet.fit(people, GRAPH, states={"Sex": ["f", "boy", "man"]})


def test_rows_that_a_fixed_cpt_rules_out_are_refused(people):
    with pytest.raises(pgm.ImpossibleEvidence, match="fixed CPTs"):
        pgm.BayesNet.fit(people, GRAPH).do({"Sex": "f"}).update(people)


def test_a_count_that_was_always_zero_stays_possible():
    season = pgm.Variable("Season", ["calm", "stormy"])
    claims = pgm.Poisson(pgm.Continuous("Claims"), 1, [season])
    net = pgm.BayesNet([pgm.CPT(season, [0.5, 0.5]), claims])
    rows = {"Season": ["calm"] * 4 + ["stormy"] * 2, "Claims": [0, 0, 0, 0, 3, 5]}
    assert pgm.BayesNet.fit(rows, net).cpt("Claims").rate == pytest.approx([0.1, 4])
    assert pgm.BayesNet.fit(rows, net, 0).cpt("Claims").rate == pytest.approx([0, 4])

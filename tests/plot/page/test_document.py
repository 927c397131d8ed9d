"""Writing a page, and refusing to."""

import gzip

import pytest
from click.testing import CliRunner

import pgm
from pgm.cli import main


def test_a_file_a_notebook_and_the_command_give_one_page(tmp_path):
    asia = pgm.example("asia")
    pgm.save(asia, tmp_path / "asia.html.gz")
    result = CliRunner().invoke(main, ["convert", "asia", str(tmp_path / "asia.html")])
    assert result.exit_code == 0
    written = (tmp_path / "asia.html").read_bytes()
    assert written == gzip.decompress((tmp_path / "asia.html.gz").read_bytes())
    assert written.decode().strip() == pgm.explore(asia).html.strip()


def test_a_page_cannot_be_loaded(tmp_path):
    pgm.save(pgm.example("asia"), tmp_path / "asia.html")
    with pytest.raises(pgm.FormatError, match=r"asia\.html: a page is for a browser"):
        pgm.load(tmp_path / "asia.html")


def test_a_large_model_is_refused_with_its_size(tmp_path):
    grid = pgm.ising((20, 20), 0.3)
    with pytest.raises(pgm.TooLarge, match=r"junction tree has [\d,.e]+ cells"):
        pgm.explore(grid)
    with pytest.raises(pgm.FormatError, match="cells"):
        pgm.save(grid, tmp_path / "grid.html")
    assert not list(tmp_path.iterdir())
    with pytest.raises(pgm.TooLarge, match="1,000 nodes at most, and this has 1,600"):
        pgm.explore(pgm.ising((40, 40), 0.3))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"model": "asia"}, "not a str"),
        ({"model": pgm.PDAG("A -- B -> C")}, "not a PDAG"),
        ({"model": pgm.DAG("A -> B"), "given": {"A": 0}}, "no states"),
        ({"given": {"smoke": "often"}}, "no state 'often'"),
        ({"layout": "round"}, "layout"),
        ({"height": -1}, "height"),
    ],
)
def test_bad_arguments(options, message):
    with pytest.raises(pgm.InvalidInput, match=message):
        pgm.explore(**{"model": pgm.example("asia")} | options)


def test_a_set_of_states_is_refused():
    net = pgm.BayesNet.random("A -> B", states=3, seed=0)
    with pytest.raises(pgm.InvalidInput, match="one state"):
        pgm.explore(net, given={"A": [0, 1]})

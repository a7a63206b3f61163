import csv
import json
import struct

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from sklearn.cluster import OPTICS
from sklearn.metrics import adjusted_rand_score

from benchmarks.finds import agreement_with_r, cdc_beside_its_authors, factors_beside_factominer
from benchmarks.shelter import ATTRIBUTES, shelter
from sherdlab import SherdlabError, finds
from tests.support import sherdlab_command

HOSTILE = "</script><img src=x onerror=alert(1)>"


def heaps(size=100):
    """Two heaps side by side, and a long one far off."""
    labels = np.repeat([0, 1, 2], size)
    spreads = np.array([[0.1, 0.1, 0.05], [0.1, 0.1, 0.05], [0.3, 0.1, 0.05]])[labels]
    return np.random.default_rng(0).normal(np.array([[0, 0, -1], [0, 0, -1.4], [4, 3, -2]])[labels], spreads), labels


@pytest.mark.parametrize("method", ["optics", "dbscan", "hdbscan", "cdc"])
def test_each_method_finds_the_heaps_in_any_unit_and_at_any_origin(method):
    points, truth = heaps()
    found = finds.cluster(points, method)

    assert adjusted_rand_score(truth, found.labels) > 0.85
    assert np.array_equal(finds.cluster(points * 100 + [4e7, 4.5e8, 9e4], method).labels, found.labels)
    assert not finds.cluster(points[:3], method).labels.any()
    assert finds.cluster(np.ones((40, 3)), method).count <= 1


def test_optics_walks_as_scikit_learns_does():
    points = heaps()[0]
    ours, theirs = finds.cluster(points, min_points=7), OPTICS(min_samples=7).fit(points)

    assert np.array_equal(ours.order, theirs.ordering_)
    assert ours.reach == pytest.approx(theirs.reachability_)


@pytest.mark.parametrize("box", [(3, 3, 1), (5, 5, 0.02), (10, 0.5, 0.3), (4, 4, 0)])
def test_an_even_scatter_has_no_cluster_but_a_heap_in_it_is_one(box):
    random = np.random.default_rng(1)
    scatter = random.random((1500, 3)) * box
    labels = finds.cluster(np.vstack([(0.5 + random.normal(0, 0.03, (200, 3))) * box, scatter])).labels

    assert finds.cluster(scatter).count == 0
    assert (labels.max(), labels[:200].mean() > 0.8, labels[200:].mean() < 0.1) == (1, True, True)


def test_the_tendency_tests_tell_heaps_from_a_sloping_scatter():
    random = np.random.default_rng(0)
    heaped = finds.tendency(np.repeat(5 * np.eye(3), 100, axis=0) + random.normal(0, 0.3, (300, 3)))
    even = finds.tendency(random.random((400, 3)) @ [[4, 0, 2], [0, 3, 0], [0, 0, 1]])

    assert (heaped.hopkins > 0.9, heaped.duda_hart_p < 0.001, set(heaped.best_k.values())) == (True, True, {3})
    assert (np.diff(np.flatnonzero(np.diagonal(heaped.vat, 1) > 4)) > 30).tolist() == [True]
    assert (even.hopkins, even.is_clustered, even.best_k["gap"]) == (pytest.approx(0.5, abs=0.06), False, 1)


def test_a_weight_counts_each_find_once_and_two_rare_values_make_no_link():
    table = pd.DataFrame(
        {"stone": ["flint", "flint", None, "flint", "jet", None], "heat": ["burnt", "", "burnt", "", "", "red"]}
    )
    tested, untested = (finds.networks(table, [1, 1, 1, 2, 3, 3], fdr=fdr) for fdr in (0.05, 1))

    assert tested.pairs.set_index("value_a")["weight"].to_dict() == {"jet": 100, "flint": 75}
    assert (len(tested.links()), len(untested.links(46)), len(untested.links(80))) == (0, 2, 1)


def test_the_exact_test_agrees_with_shuffling():
    random = np.random.default_rng(3)
    sector, (a, b) = random.integers(0, 30, 90), random.random((2, 90)) < 0.2
    pair = finds.networks(pd.DataFrame({"a": np.where(a, "a", ""), "b": np.where(b, "b", "")}), sector).pairs

    def shuffled(fixed, moved):
        beside, movers = np.isin(sector, sector[fixed])[~fixed], moved[~fixed]
        return np.mean([beside[random.permutation(movers)].sum() >= beside[movers].sum() for _ in range(5000)])

    assert 0.05 < pair["p"].item() == pytest.approx(max(shuffled(a, b), shuffled(b, a)), abs=0.02)
    assert pair["p"].item() < 0.95


def test_what_is_planted_in_a_shelter_is_recovered(tmp_path):
    site = shelter(tmp_path)
    analysis = finds.analyse(site.finds, sectors=site.sectors, attributes=ATTRIBUTES, repeats=2)
    tables = analysis.tables
    links = set(tables["links"][["unit", "value_a", "value_b"]].itertuples(index=False, name=None))

    assert len(tables["clusters"]) == 6
    assert adjusted_rand_score(site.clusters, tables["finds"]["cluster"]) > 0.8
    assert (links >= site.links, len(links - site.links) <= 2, tables["links"]["cluster"].all()) == (True, True, True)
    assert tables["stability"]["finds"].tolist() == [4190, 4190, 1337]
    assert tables["stability"]["ari"].between(0.75, 0.999).all()
    assert "Of 43,692 comparisons" in " ".join(analysis.findings)


def test_nothing_is_found_in_a_shuffled_shelter(tmp_path):
    site = shelter(tmp_path, shuffled="all")
    tables = finds.analyse(site.finds, sectors=site.sectors, attributes=ATTRIBUTES, repeats=0).tables

    assert [len(tables[name]) for name in ("clusters", "links", "tandem")] == [0, 0, 0]
    assert (tables["pairs"]["weight"] >= 46).sum() > 20


@pytest.fixture(scope="module")
def written(tmp_path_factory):
    folder, (points, labels) = tmp_path_factory.mktemp("finds"), heaps()
    is_east, turn = (labels == 2) & (points[:, 0] > 4), np.arange(300) % 2
    table = pd.DataFrame(points + np.array([403_900, 4_534_000, 0]), columns=list("XYZ")).map("{:.3f}".format)
    table["code"] = np.where(is_east, np.where(turn, HOSTILE, "=1+1"), np.where(turn, "BONE", "FLAKE"))
    table["cluster"] = "mine"
    table.loc[0, "X"], table.loc[1, "Z"], table.loc[2, "code"] = "-9999", "deep", "TOPO"
    table.to_csv(folder / "dig.csv", index=False)
    return table, folder / "out", sherdlab_command("finds", folder / "dig.csv", "--out", folder / "out")


def test_every_row_comes_back_with_its_cluster(written):
    table, out, done = written
    with (out / "finds.csv").open(encoding="utf-8", newline="") as file:
        header, *rows = csv.reader(file)

    assert (done.returncode, done.stderr.strip()) == (1, "Skipped row 3: Z is not a number: 'deep'")
    assert header == ["X", "Y", "Z", "code", "input_cluster", "cluster"]
    assert [row[:-1] for row in rows] == table.replace("=1+1", "'=1+1").to_numpy().tolist()
    assert [row[-1] for row in rows[:3]] == ["", "", ""]
    assert adjusted_rand_score(heaps()[1][3:], [row[-1] for row in rows[3:]]) > 0.9


def test_cells_come_back_as_they_were_written(tmp_path):
    lines = [";x;y;z;note;note;", "1;1,50;2,0;-0,30; ;007;", "2;1,7;2,5;-0,4; a ;-;see bag", "3;2;3;-1;NA;;"]
    (tmp_path / "dig.csv").write_text("\n".join(lines))
    finds.analyse(tmp_path / "dig.csv", tmp_path)
    table = pd.read_csv(tmp_path / "finds.csv", dtype=str, keep_default_na=False)

    assert list(table) == ["Unnamed: 0", "x", "y", "z", "note", "note.1", "Unnamed: 6", "cluster"]
    assert table.to_numpy().tolist() == [[*line.split(";"), "0"] for line in lines[1:]]


def test_like_neighbours_are_joined_and_a_two_sided_heap_is_split(written):
    tandem, clusters = (pd.read_csv(written[1] / f"tables/{name}.csv") for name in ("tandem", "clusters"))
    far = clusters.loc[clusters["x"].idxmax(), "cluster"]

    assert tandem["suggestion"].tolist() == ["join", "split"]
    assert {*tandem.loc[0, ["cluster", "other_cluster"]], far} == {1, 2, 3}
    assert tandem.loc[1, "cluster"] == far


def test_the_graph_and_the_scene_can_be_read(written):
    graph, scene = nx.read_graphml(written[1] / "network_40.graphml"), (written[1] / "scene.glb").read_bytes()
    gltf = json.loads(scene[20 : 20 + struct.unpack("<I", scene[12:16])[0]])
    corners = np.array([accessor["max"] for accessor in gltf["accessors"] if accessor["type"] == "VEC3"])

    assert {HOSTILE, "=1+1"} in [{graph.nodes[end]["value"] for end in edge} for edge in graph.edges]
    assert {"Cluster 1", "Cluster 2", "Cluster 3"} < {node["name"] for node in gltf["nodes"]}
    assert (np.abs(corners).max() < 20, corners[:, 1].max() < -0.5) == (True, True)  # near the origin, with y up


def test_the_report_works_offline_and_shows_text_as_text(written, browser_page):
    faults = []
    browser_page.on("pageerror", lambda error: faults.append(error))
    browser_page.on("request", lambda request: request.url.startswith("http") and faults.append(request.url))
    browser_page.goto((written[1] / "report.html").as_uri())
    browser_page.select_option("#colouring", "code")
    browser_page.click("#legend button:has-text('BONE')")

    assert HOSTILE in browser_page.inner_text("#legend")
    assert browser_page.evaluate("byId('space').data[0].x.length") == (written[0]["code"][3:] != "BONE").sum()
    assert (browser_page.locator("img[src=x]").count(), browser_page.locator("#space canvas").count(), faults) == (
        0,
        1,
        [],
    )


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"method": "kmeans"}, "Choose optics"),
        ({"method": "hdbscan", "eps": 1}, "only optics and dbscan"),
        ({"thresholds": [0.46]}, "such as 46"),
        ({"unit": "layer"}, "has only X, Y, Z"),
        ({"keep": "Z>5"}, "gives 0 finds"),
    ],
)
def test_a_wrong_option_is_named_and_nothing_is_written(written, tmp_path, options, message):
    with pytest.raises(SherdlabError, match=message):
        finds.analyse(written[1].parent / "dig.csv", tmp_path / "out", **options)
    assert not (tmp_path / "out").exists()


def test_a_bare_table_of_a_few_points_still_gives_a_report(tmp_path):
    (tmp_path / "few.csv").write_text("x,y\n1,1\n1,1\n2,5\n3,4\n")

    assert finds.analyse(tmp_path / "few.csv", tmp_path).tables["finds"]["cluster"].tolist() == [0, 0, 0, 0]
    assert "finds no clusters" in (tmp_path / "report.html").read_text(encoding="utf-8")


def test_dbscan_and_hdbscan_agree_with_r(real_data):
    assert dict(agreement_with_r(real_data / "finds")) == {"dbscan": 1, "hdbscan": 1}


def test_factors_agree_with_factominer(real_data):
    compared = list(factors_beside_factominer(real_data / "finds"))

    assert len(compared) == 3
    for _, factors, reference in compared:
        assert factors.eigenvalues == pytest.approx(reference["eigenvalues"], abs=1e-9)
        assert factors.group_contributions.to_numpy() == pytest.approx(
            np.array(reference["group_contrib"]["values"]), abs=1e-6
        )
        rows = np.abs(reference["row_coord"]["values"])
        assert factors.coordinates.abs().to_numpy()[: len(rows)] == pytest.approx(rows, abs=1e-6)


def test_cdc_agrees_with_its_authors(real_data):
    _, ours, theirs = zip(*cdc_beside_its_authors(real_data / "finds"), strict=True)

    assert ours == pytest.approx(theirs, abs=0.001)

import pytest

from sherdlab_core.reading.captions import Caption
from sherdlab_core.reading.headings import heading_in
from sherdlab_core.reading.numbers import numbers_in
from sherdlab_core.reading.ratios import ratios_in
from sherdlab_core.reading.references import Prose, entries_by_code, mentions_in


def read(text):
    return Caption(None, text, (0, 0, 0, 0)).read([str(number) for number in range(1, 12)])


@pytest.mark.parametrize(
    ("text", "number"),
    [
        ("Plate 12. Pottery", "12"),
        ("PLATE XIV", "XIV"),
        ("Pl.3 Céramique", "3"),
        ("Fig. 22.6. Pottery of Stratum IV", "22.6"),
        ("Figure 3-1: Bowls", "3-1"),
        ("Tav. XXlI – Ceramica", "XXII"),
        ("Tafel 101", "101"),
        ("Abb. 7a Keramik", "7a"),
        ("Lám. IV.- Cerámica", "IV"),
        ("Afb. 5.2 Aardewerk", "5.2"),
        ("Estampa IX", "IX"),
        ("Figura n.º 4. Cuencos", "4"),
        ("Fig. 4: 1-3 pit 2", "4"),
        ("Fig. 3 shows the rims", None),
        ("Plates and bowls", None),
        ("Plate Civil", None),
        ("Table 4. Counts", None),
        ("Fig. 3; Plate 2", None),
    ],
)
def test_a_heading_gives_the_bare_number(text, number):
    heading = heading_in(text)

    assert (heading and heading[0].number) == number


@pytest.mark.parametrize(
    ("listed", "numbers"),
    [("9, 11", "9 11"), ("1–3.7", "1 2 3 7"), ("112-14", "112 113 114"), ("2a-c e 5", "2a 2b 2c 5"), ("9-1000", "")],
)
def test_lists_and_ranges_are_expanded(listed, numbers):
    assert numbers_in(listed) == numbers.split()


@pytest.mark.parametrize(
    ("text", "said"),
    [
        (". Pottery. 1–2 pit 3; 3, 5 grave 7.", {"1 2": "pit 3", "3 5": "grave 7"}),
        (". Pottery: 1. bowl, 2. jar with 3 lugs, 3. cup", {"1": "bowl", "2": "jar with 3 lugs", "3": "cup"}),
        (
            " Keramik. 1.3 Grab 12. – 2 Grube 4. – 4–5 Lesefunde.",
            {"1 3": "Grab 12", "2": "Grube 4", "4 5": "Lesefunde"},
        ),
        (" Finds\n1 BAN 85/1-3-\n2; 2–3 MBK 85/101.", {"1": "BAN 85/1-3-2", "2 3": "MBK 85/101"}),
        (". (1) bowl, Inv. 2; (2) jar, H. 3 cm; (3) lid", {"1": "bowl, Inv. 2", "2": "jar, H. 3 cm", "3": "lid"}),
        (". 1 bowl 2 jar 3 cup", {"1": "bowl", "2": "jar", "3": "cup"}),
        (". Tomb 1 finds: nos. 1 and 2, bowls; no. 3, jar", {"1 2": "bowls", "3": "jar"}),
        (". Ceramica. 1-2) US 15; 3) sporadico", {"1 2": "US 15", "3": "sporadico"}),
        (". Pottery: pit 3 (1–2); grave 7 (3, 5).", {"1 2": "pit 3", "3 5": "grave 7"}),
        (". Keramik. Grab 7: 1–2; Grab 9: 3.", {"1 2": "Grab 7", "3": "Grab 9"}),
        (
            ".\n1. Bowl, found in pit\n2 under a floor.\n2. Jar.",
            {"1": "Bowl, found in pit 2 under a floor", "2": "Jar"},
        ),
        (". Bowls; 1987 excavation.", {}),
        (". Pottery from phase 1 at the mill (1987).", {}),
        (". Grab 12: Keramik der Phase 2.", {}),
        (". 1–2 pit 3; 3 grave 7 (drawings: A. Rossi).", {"1 2": "pit 3", "3": "grave 7"}),
        (". 1–2 pit 3; 3 grave 7. Scale 1:3. Drawn by A. Rossi.", {"1 2": "pit 3", "3": "grave 7"}),
        (". 1a-b rim; 2 base", {"1a 1b": "rim", "2": "base"}),
        (". 1: 3 sherds of a bowl; 2: jar", {"1": "3 sherds of a bowl", "2": "jar"}),
    ],
)
def test_a_key_gives_each_item_its_own_words(text, said):
    expected = {number: words for numbers, words in said.items() for number in numbers.split()}

    assert read(text)[0].descriptions == expected


@pytest.mark.parametrize(
    ("text", "general", "of_item"),
    [
        (". Pottery (1:3).", {3}, {}),
        (". Pottery. Scale 1/4", {4}, {}),
        (". Keramik. M 2 : 3.", {1.5}, {}),
        (". Pottery, 1/2 natural size.", {2}, {}),
        (". Sherds, actual size.", {1}, {}),
        (". Pottery. Scale 1:3; no. 7 at 1:6.", {3}, {"7": 6}),
        (". Pottery. 1:3 (except 7: 1:6)", {3}, {"7": 6}),
        (". Keramik. 1–2 M. 1:2; 3 M. 1:4.", set(), {"1": 2, "2": 2, "3": 4}),
        (". Keramik. 3 M. 1:4, sonst M. 1:2.", {2}, {"3": 4}),
        (". Cerámica. Escala 1:2 (1-2) y 1:4 (3).", set(), {"1": 2, "2": 2, "3": 4}),
        (". 1 bowl (1:2); 2 jar (1:4).", set(), {"1": 2, "2": 4}),
        (". 1 bowl; 2 jar (1:4).", {4}, {}),
        (". 1 pit 3; 2 grave 7, 1:3.", {3}, {}),
        (". Grab 7. M. 1:3", {3}, {}),
        (". Keramik aus Grab 6, 7 M. 1:3", {3}, {}),
        (". Pottery 1:3, plan 1:50.", {3}, {}),
        (". 1–8 MLB 85/1-3-2; 9 grave 1/4; as Fig. 2:3.", set(), {}),
    ],
)
def test_ratios_go_to_the_plate_or_to_their_items(text, general, of_item):
    ratios = read(text)[1]

    assert (ratios.general, ratios.of_item) == (general, of_item)


@pytest.mark.parametrize(
    ("text", "found"),
    [
        ("Tav. 12, n. 3: Olla ovoide. H. 12 cm.", {("12", "3"): "Olla ovoide. H. 12 cm"}),
        ("Tav. XII.3 – Olla.", {("12", "3"): "Olla"}),
        ("Bowl, grey (Pl. 12.3).", {("12", "3"): "Bowl, grey"}),
        ("Zwei Becher (Taf. 1,2–3).", {("1", "2"): "Zwei Becher", ("1", "3"): "Zwei Becher"}),
        (
            "A bowl (Pl. 1:2) lay on top. The jar (Pl. 12:1) was whole.",
            {("1", "2"): "A bowl lay on top", ("12", "1"): "The jar was whole"},
        ),
        ("Pl. 1.1: Bowl. Pl. 1.2: Jar.", {("1", "1"): "Bowl", ("1", "2"): "Jar"}),
        ("Krater (Pl. 22.6:3).", {("22.6", "3"): "Krater"}),
        ("Bowl (Pl. 120.3), and jar (Fig. 12.3).", {}),
        ("Bowl; cf. Pl. 12.3. As in Smith 1987, Pl. 1.4.", {}),
    ],
)
def test_a_reference_joins_only_the_item_that_it_names(text, found):
    mentions = mentions_in([Prose(text, 5)], {(True, "1"), (True, "12"), (True, "22.6")})

    assert {(plate, number): said[0].text for ((_, plate), number), said in mentions.items()} == found


def test_a_find_code_must_match_whole():
    prose = [Prose("95-1-19/10781 Bowl.", 3), Prose("95-1-19/1078: Jar.", 4), Prose("See 95-1-19/107.", 4)]

    entries = entries_by_code(prose, {"95-1-19/1078", "95-1-19/107"})

    assert {code: (entry.text, entry.page) for code, entry in entries.items()} == {"95-1-19/1078": ("Jar", 4)}


@pytest.mark.parametrize("text", ["M1:0", "M2:00", "1:0", "Scale 0:1"])
def test_a_ratio_with_a_zero_is_none(text):
    assert not ratios_in(text).general

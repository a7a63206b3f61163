import pytest

from sherdlab_core.errors import SherdlabError
from sherdlab_core.profiles import load_profile


def profile_of(tmp_path, text):
    (tmp_path / "profile.toml").write_bytes(text.encode())
    return load_profile(tmp_path / "profile.toml")


@pytest.mark.parametrize("text", ['fields = ["Fabric"]', '\ufeff# mine\r\n\r\nFields = ["Number", " Fabric "]\r\n'])
def test_fields_are_added_to_the_usual_ones(tmp_path, text):
    assert profile_of(tmp_path, text).fields == [*load_profile().fields, "Fabric"]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("fields = [", "TOML"),
        ('feilds = ["a"]', "feilds"),
        ('fields = "fabric"', "valid list"),
        ('fields = ["Status"]', "uses itself"),
        ('fields = ["type"]', "two things"),
        ("[patterns]\ngrave = '(a'", "not a regular expression"),
        ('fields = ["$image"]', "must start with"),
    ],
)
def test_a_faulty_profile_names_its_fault(tmp_path, text, cause):
    with pytest.raises(SherdlabError, match=cause):
        profile_of(tmp_path, text)

import pytest

from freight.core.contract.addresses import redacted, redacted_text, shortened


@pytest.mark.parametrize(
    "address",
    [
        "https://example.org/graph/fredgraph.csv?id=DCOILWTICO&cosd=2015-01-01",
        "https://example.org:8443/v2/prices_20240101_daily.csv?route=C5&region=asia&apikey=${KEY}",
        "https://me:${PASSWORD}@example.org/${KEY}/a@b.csv",
        "https://example.org:8443/a@b.csv",
        "${SITE}/prices?format=csv",
        "/data/what?key=1.csv",
    ],
)
def test_an_address_without_a_secret_stays_as_it_is(address):
    assert redacted(address) == address


@pytest.mark.parametrize(
    ("address", "expected"),
    [
        ("https://me:p/a?s#s@w@example.org/a.csv", "https://REDACTED@example.org/a.csv"),
        ("https://token@example.org/a.csv", "https://REDACTED@example.org/a.csv"),
        ("https://example.org/a?id=BDI&api_key=demo", "https://example.org/a?id=BDI&api_key=REDACTED"),
        ("https://example.org/a?c=guest&zz=Xy12345&abc", "https://example.org/a?c=REDACTED&zz=REDACTED&REDACTED"),
        ("https://example.org/v6/9f86d081884c7d659a2f/bdi", "https://example.org/v6/REDACTED/bdi"),
        ("https://example.org/a;jsessionid=1", "https://example.org/REDACTED"),
        ("${SITE}/a?token=abc", "${SITE}/a?token=REDACTED"),
    ],
)
def test_keys_and_passwords_are_redacted(address, expected):
    assert redacted(address) == expected


def test_a_message_names_the_host_and_the_path_alone():
    assert shortened("https://me:word@example.org/a.csv?id=BDI") == "https://example.org/a.csv"


def test_an_address_inside_a_sentence_is_redacted():
    assert redacted_text('It is "https://example.org/a?key=abc".') == 'It is "https://example.org/a?key=REDACTED".'

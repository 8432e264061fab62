"""Inputs as people save them."""

import json

import pytest

from enactor import InvalidInput
from enactor.entrypoints.cli.options import given_items, given_value

ITEMS = [{"id": 2**70, "name": "Zoë\u2028🙂\x85"}, {"id": 0.1, "name": None}]
LINES = [json.dumps(item, ensure_ascii=False) for item in ITEMS]


@pytest.fixture
def read(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def read(text):
        (tmp_path / "in.json").write_bytes(text.encode())
        return given_items("in.json")

    return read


@pytest.mark.parametrize(
    "text",
    [
        json.dumps(ITEMS),
        "\ufeff" + json.dumps(ITEMS, indent=2).replace("\n", "\r\n"),
        "\n".join(LINES),
        "\ufeff" + "\r\n\r\n".join(LINES) + "\r\n",
        "".join(f"\ufeff{each}\n" for each in LINES),
        "\n".join(json.dumps(item, indent=2) for item in ITEMS),
    ],
    ids=["list", "Windows list", "lines", "Windows lines", "files joined", "objects from jq"],
)
def test_a_list_and_json_lines_give_the_same_items(read, text):
    assert read(text) == ITEMS


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("\n", "in.json: it is empty; for no items, write []"),
        ('{"a": 1}\n{"a": 1, "a": 2}', "in.json:2: the key 'a' is written twice"),
        ('{"a": 1}\n{"a": NaN}', "in.json:2: NaN is not a JSON value"),
        ('{"a":\n1e999}', "in.json:2: the number 1e999 cannot be kept exactly"),
        ('{"a": 1.00000000000000000001}', "cannot be kept exactly; quote it as text"),
        ('{"a": ' + "9" * 5000 + "}", "in.json:1: an integer has more than 1,000 digits"),
        ('{"a": 1}\n7', "in.json:2: this is a number, but an item is an object"),
        ('{"a": 1}\n{"a": 1\n{"a": 2}', "the value from line 2 is not closed"),
        ('{"a": "cut', "in.json:1: not valid JSON at column 7: unterminated string"),
        ('[{"a": 1},\n]', "remove the comma before the closing bracket"),
        ("// mine\n{}", "JSON cannot hold comments"),
        ("{'a': 1}", "JSON needs straight double quotes"),
        ("```json\n{}\n```", "remove the ``` lines"),
        ("[" * 100_000, "in.json:1: it is nested deeper than the limit"),
        ('[{"a": 1}, 7]', "in.json: item 2 of the input is a number"),
        ('{"a": "\\ud800"}', "in.json: the input at 'a' holds the lone surrogate"),
    ],
    ids=lambda each: each[:30],
)
def test_bad_input_is_refused_with_its_place_and_cause(read, text, said):
    with pytest.raises(InvalidInput, match=r"^in\.json") as refused:
        read(text)
    assert said in str(refused.value)


@pytest.mark.parametrize("value", ["receipt-1", 42, -1.5, True, [1], {"a": 1}])
def test_a_result_may_be_any_json_value(value):
    assert given_value(json.dumps(value), "--result") == value

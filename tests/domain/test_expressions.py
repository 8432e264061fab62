from dataclasses import dataclass

import pytest

from enactor.adapters.evaluation.regex import compile_regex
from enactor.domain.expressions.conditions import Condition
from enactor.domain.expressions.references import BadExpression
from enactor.domain.expressions.templates import compile_template
from enactor.domain.failures import ItemFailed

ITEM = {
    "id": 12345678901234567890123,
    "name": "Zoë",
    "lines": [{"sku": "a"}, {"sku": "b"}],
    "first name": "Z",
    "nothing": None,
    "trap": "{{ item.name }}",
}


@dataclass
class Only:
    item: dict
    lenient: bool = False

    def lookup(self, root, step):
        return self.item


def resolve(written):
    return compile_template(written).resolve(Only(ITEM))


@pytest.mark.parametrize(
    ("written", "value"),
    [
        ("{{ item.id }}", ITEM["id"]),
        ("{{$json.lines[1].sku}}", "b"),
        ("{{ $node['a'].json.lines[-1] }}", {"sku": "b"}),
        ("{{ item['first name'] }}", "Z"),
        ("Dear {{ item.name }}{{ item.nothing }}: {{ item.lines[0] }}", 'Dear Zoë: {"sku": "a"}'),
        ("{{ item.absent | 0 }}", 0),
        ("{{ item.absent | item.name }}", "Zoë"),
        ("{{ item.absent | 'a | b' }}", "a | b"),
        ("{{ item.nothing | 5 }}", None),
        ('{{ "{{" }} x }}', "{{ x }}"),
        ({"deep": ["{{ item.name }}", 1]}, {"deep": ["Zoë", 1]}),
    ],
)
def test_a_reference_gives_its_value(written, value):
    assert resolve(written) == value


def test_data_is_never_resolved_a_second_time():
    assert resolve("{{ item.trap }}") == "{{ item.name }}"
    assert resolve("<{{ item.trap }}>") == "<{{ item.name }}>"


def test_a_missing_field_names_the_fields_that_are_there():
    with pytest.raises(ItemFailed, match=r"'lines\[0\]' has no field 'skew'; its fields are sku"):
        resolve("{{ item.lines[0].skew }}")


@pytest.mark.parametrize(
    ("written", "complaint"),
    [
        ("{{ itme.id }}", "did you mean 'item'"),
        ("{{ item.id", "no closing braces"),
        ("{{ item.a + 1 }}", r"cannot read '\+ 1'"),
        ("{{ steps.a.id }}", r"steps\.KEY\.output"),
    ],
)
def test_a_bad_reference_is_refused_as_written(written, complaint):
    with pytest.raises(BadExpression, match=complaint):
        compile_template(written)


def judge(written, **item):
    return Condition(written, compile_regex).judge(Only(item))


@pytest.mark.parametrize(
    ("left", "op", "right", "held"),
    [
        ("ÉCOLE", "is", "ecole", True),
        ("10", "is", 10.0, True),
        ("010", "is", "10", False),
        (True, "is", 1, False),
        (None, "is_not", "", True),
        ("Straße 5", "contains", "STRASSE", True),
        (["A", 2], "contains", "2", True),
        (["ab"], "not_contains", "a", True),
        ("Éa", "starts_with", "e", True),
        (1234, "ends_with", 34, True),
        ("Order 12", "matches", r"^order \d+$", True),
        ("12", "matches", r"^\D+$", False),
        ("b", "in", ["A", "B"], True),
        ("9", "lt", 10, True),
        (2**63 + 1, "gt", 2**63, True),
        (0.1, "gte", "0.1", True),
        ("2027-01-04T10:00+02:00", "lte", "2027-01-04T09:00Z", True),
    ],
)
def test_operators(left, op, right, held):
    assert judge({"left": "{{ item.x }}", "op": op, "right": right}, x=left)[0] is held


def test_case_sensitive_folds_nothing():
    written = {"case_sensitive": True, "all": [{"left": "É", "op": "is", "right": "é"}]}
    assert judge(written)[0] is False


@pytest.mark.parametrize(("op", "held"), [("empty", True), ("not_empty", False), ("exists", False)])
def test_three_operators_accept_a_missing_field(op, held):
    assert judge({"left": "{{ item.x }}", "op": op})[0] is held


def test_zero_and_false_are_not_empty():
    empty = {"left": "{{ item.x }}", "op": "empty"}
    assert [judge(empty, x=x)[0] for x in (0, False, "", [], None)] == [0, 0, 1, 1, 1]


@pytest.mark.parametrize("item", [{}, {"x": "many"}, {"x": None}, {"x": [1]}])
def test_what_cannot_be_evaluated_is_a_failure_and_not_false(item):
    with pytest.raises(ItemFailed):
        judge({"left": "{{ item.x }}", "op": "gt", "right": 1}, **item)


def test_a_verdict_says_which_predicates_held_and_one_may_guard_the_next():
    large = {"left": "{{ item.x }}", "op": "gt", "right": 1}
    guarded = {"all": [{"left": "{{ item.x }}", "op": "exists"}, large]}
    written = {"any": [guarded, {"left": "{{ item.vip }}", "op": "is", "right": True}]}
    assert judge(written, vip=True) == (True, (False, None, True))
    assert judge(written, x=5, vip=False) == (True, (True, True, False))

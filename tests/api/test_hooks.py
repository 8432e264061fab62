"""Links, whose token is the only authority."""

from html.parser import HTMLParser

import pytest
from api.serving import ok, refused

BROWSER = {"accept": "text/html,application/xhtml+xml,application/xml;q=0.9,*/*;q=0.8"}
HOSTILE = '"><script>alert(1)</script>'
FORM = {
    "type": "object",
    "required": ["discount"],
    "properties": {
        "discount": {"type": "integer", "maximum": 20, "title": HOSTILE},
        "urgent": {"type": "boolean"},
        "size": {"enum": [1, "large", HOSTILE]},
        "code": {"type": "string", "default": HOSTILE, "description": HOSTILE},
        "tags": {"type": "array"},
        HOSTILE: True,
    },
}


class Page(HTMLParser):
    def __init__(self, response):
        super().__init__()
        assert response.headers["content-type"] == "text/html; charset=utf-8"
        assert "default-src 'none'" in response.headers["content-security-policy"]
        assert response.headers["referrer-policy"] == "no-referrer"
        assert response.headers["cache-control"] == "no-store"
        self.tags, self.fields, self.text = set(), set(), ""
        self.feed(response.text)

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        self.fields |= {value for name, value in attributes if name == "name" and tag != "meta"}

    def handle_data(self, data):
        self.text += data


def approval_of(api, run):
    return api.read(f"/v1/runs/{api.settled(run)['id']}", full=True)["visits"][-1]["outputs"]


def test_reading_a_link_decides_nothing_and_a_rejection_counts_once(api):
    run, token = api.invite("approval", title="Refund?")
    holder, link = api.site.anonymous, f"/hooks/approvals/{token}"
    assert holder.read(link, utm_source="mail", approve="true")["title"] == "Refund?"
    assert holder.head(link).status_code == holder.get(link, headers=BROWSER).status_code == 200
    assert api.settled(run)["waits"][0]["decisions"] == []

    holder.tell(link, approve=False, reason="too much")
    assert token not in str(refused(holder.post(link, json={"approve": False}), 409, "conflict"))
    (item,) = approval_of(api, run)["rejected"]
    assert [each["reason"] for each in item["approval"]["decisions"]] == ["too much"]


def test_a_person_fills_in_the_form_on_a_page_where_all_is_escaped(lone_api):
    run, token = lone_api.invite("approval", title=HOSTILE, description=HOSTILE, form=FORM)
    holder, link = lone_api.site.anonymous, f"/hooks/approvals/{token}"
    page = Page(holder.get(link, headers=BROWSER))
    assert "script" not in page.tags and HOSTILE in page.text
    assert page.fields == {"approve", "reason", *(f"values.{name}" for name in FORM["properties"])}

    typed = {"discount": "5", "urgent": "false", "size": "1", "code": "007", "tags": '["a"]'}
    form = dict.fromkeys(page.fields, "") | {f"values.{name}": typed[name] for name in typed}
    form["approve"] = "true"
    too_much = holder.post(link, data=form | {"values.discount": "50"}, headers=BROWSER)
    assert too_much.status_code == 422 and "maximum of 20" in Page(too_much).text
    assert "Approved" in Page(holder.post(link, data=form, headers=BROWSER)).text
    assert holder.post(link, data=form, headers=BROWSER).status_code == 409
    values = {"discount": 5, "urgent": False, "size": 1, "code": "007", "tags": ["a"]}
    assert approval_of(lone_api, run)["approved"][0]["approval"]["values"] == values


def test_a_rejection_needs_nothing_filled_in(lone_api):
    run, token = lone_api.invite("approval", title="Refund?", form=FORM)
    form = {"approve": "false", "reason": "", "values.discount": "", "values.code": "x"}
    ok(lone_api.site.anonymous.post(f"/hooks/approvals/{token}", data=form))
    assert approval_of(lone_api, run)["rejected"]


@pytest.mark.parametrize("sent_as", ["json", "data"])
def test_a_callback_is_answered_once_with_json_or_a_form(api, sent_as):
    run, token = api.invite("wait.callback")
    holder, link = api.site.anonymous, f"/hooks/callbacks/{token}"
    refused(holder.get(link), 405)
    for _ in range(2):
        ok(holder.post(link, **{sent_as: {"code": "é 1"}}, headers={"idempotency-key": "once"}))
    refused(holder.post(link), 409, "conflict")
    assert api.settled(run)["output"] == [{"code": "é 1"}]


def test_a_wrong_token_tells_nothing_and_a_strangers_body_is_kept_small(lone_api):
    _, token = lone_api.invite("wait.callback")
    holder, near = lone_api.site.anonymous, token[:-1] + ("1" if token.endswith("0") else "0")
    told = [refused(holder.post(f"/hooks/callbacks/{each}"), 404) for each in (near, "nonsense")]
    assert told[0] == told[1]
    refused(holder.post(f"/hooks/callbacks/{token}", content=b" " * (1024 * 1024 + 1)), 413)

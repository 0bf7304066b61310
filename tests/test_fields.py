"""--fields: the model fills the user's JSON Schema in the call that describes."""

import json
from pathlib import Path

import jsonschema
import pyarrow.parquet as pq
import pytest

from batch_provider import Batches
from describe_batch import SetupError
from describe_batch.providers.schemas import reply_schema
from helpers import cli, describe, many, only_row, run, table
from provider import GOOD, Say, says

SCHEMA = {
    "type": "object",
    "properties": {
        "application": {"type": "string", "maxLength": 20},
        "severity": {"$ref": "#/$defs/severity"},
        "code": {"type": ["integer", "null"], "minimum": 100},
        "source": {"type": "string"},
        "steps": {"type": "array", "items": {"type": "string"}},
    },
    "required": ["application", "severity"],
    "$defs": {"severity": {"enum": ["low", "high"]}},
}
FILLED = {"application": "Mail", "severity": "high", "code": 507, "source": "app", "steps": ["a"]}


@pytest.fixture(autouse=True)
def schema():
    Path("schema.json").write_text(json.dumps(SCHEMA), "utf-8-sig")
    many(1)


def fill(provider, **options):
    return describe(provider, fields="schema.json", **options)


def test_fields_are_in_the_tables_and_their_scalars_in_the_chunks(provider):
    provider.in_turn(says(fields=FILLED))
    assert (fill(provider).calls, fill(provider).calls, only_row()["fields"]) == (1, 0, FILLED)
    assert json.loads(pq.read_table("out/results.parquet")["fields"][0].as_py()) == FILLED
    metadata = table("chunks")[0]["metadata"]
    assert (metadata["code"], metadata["field_source"], metadata["source"]) == (
        507,
        "app",
        "in/00000.png",
    )
    assert "steps" not in metadata
    run(mode="describe")
    assert only_row()["fields"] == FILLED
    Path("schema.json").write_text(json.dumps(SCHEMA | {"required": []}))
    assert fill(provider).calls == 1


def test_the_strict_form_has_null_for_what_is_optional_and_that_null_is_dropped(provider):
    given = FILLED | {"code": None, "source": None, "steps": None}
    provider.in_turn(says(fields=given))
    fill(provider)
    sent = provider.seen[0].body["response_format"]["json_schema"]["schema"]
    jsonschema.validate({"title": "", "description": "", "fields": given}, sent)
    assert not any(word in json.dumps(sent) for word in ("$ref", "minimum", "maxLength"))
    assert only_row()["fields"] == {"application": "Mail", "severity": "high", "code": None}


def test_a_schema_that_refers_to_itself_is_asked_for_in_the_prompt_alone():
    tree = {"properties": {"child": {"$ref": "#/$defs/n"}}}
    assert reply_schema(["fields"], tree | {"$defs": {"n": tree}}) is None


@pytest.mark.parametrize("second", [says(fields=FILLED | {"code": 7}), Say(), Say('{"fields": {')])
def test_fields_that_do_not_fit_are_asked_for_once_more(provider, second):
    provider.in_turn(says(fields=FILLED | {"severity": "fatal"}), second)
    assert (fill(provider).calls, fill(provider).calls) == (2, 0)
    row = only_row()
    assert (row["status"], row["error_code"], row["fields"], row["description"]) == (
        "partial",
        "invalid_fields",
        None,
        GOOD,
    )
    assert "$.severity breaks the rule" in provider.seen[1].prompt
    provider.in_turn(says(fields=FILLED))
    assert fill(provider, retry_failed=True).ok == 1


def test_a_second_try_goes_into_the_next_batch(provider):
    vendor = Batches(provider)
    for said in says(fields={}), says(fields=FILLED):
        vendor.answer = lambda seen, said=said: said
        assert fill(provider, tier="batch").requests_out == 1
        vendor.end()
    assert (fill(provider, tier="batch").ok, only_row()["fields"]) == (1, FILLED)


def test_a_local_fallback_leaves_the_row_partial(provider):
    provider.in_turn(Say("", "refused"))
    fill(provider, fallback=("local",))
    assert (only_row()["status"], only_row()["error_code"]) == ("partial", "invalid_fields")


def test_routing_spares_no_image_that_has_fields_to_be_filled(provider):
    provider.in_turn(says(fields=FILLED))
    assert fill(provider, route="auto").route_reasons == {"fields": 1}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("{", "not valid JSON"),
        ('{"type": "array"}', "of an object"),
        ('{"application": "string"}', "of an object"),
        ('{"properties": {"a": {"type": "text"}}}', r"at \$.properties.a.type"),
        ('{"properties": {"a": {"pattern": "("}}}', "regex"),
        ('{"properties": {"a": {"$ref": "https://schemas.invalid/a"}}}', "Nothing is fetched"),
    ],
)
def test_a_bad_schema_is_refused_before_any_call(provider, text, message):
    Path("schema.json").write_text(text)
    with pytest.raises(SetupError, match=message):
        fill(provider)
    assert not provider.seen and not Path("out").exists()


def test_the_local_backend_cannot_fill_one():
    done = cli("in", "--fields", "schema.json")
    assert done.returncode == 2 and "Name one with --backend" in done.stderr

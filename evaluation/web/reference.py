"""The bodies that “Try it out” in the API's reference offers, in place of `"string"` for every field."""

from typing import Any

_JSON = "application/json"
_RENAME = {"op": "rename", "kc": "Single-KC", "name": "Everything"}
_FILTERS = {"dates": {"from": "2000-01-01"}}
EXAMPLES: dict[str, dict[str, Any]] = {
    "ChosenMapping": {"mapping": {}},
    "Copy": {"kc_models": [1]},
    "DraftQuery": {"edits": [_RENAME]},
    "Filters": _FILTERS,
    "GivenRole": {"role": "viewer"},
    "History": {"history": [{"step": "Unit 1;Problem 1;Step 1", "correct": True}]},
    "NewExternalAnalysis": {"name": "My model"},
    "NewSample": {"name": "My sample", **_FILTERS},
    "PatchedDataset": {"description": "What this log is."},
    "PatchedExternalTexts": {"description": "How the predictions were made."},
    "PatchedKCModel": {"description": "What this model assumes."},
    "Published": {"published": False},
    "SavedDraft": {"name": "My model", "edits": [_RENAME]},
    "SuggestionQuery": {"kc": "Single-KC"},
    "WantedBoard": {"statistical_model": "pfa"},
}
"""By serializer. Any other's example is an empty body, which takes the defaults."""


def add_examples(result: dict[str, Any], **_: Any) -> dict[str, Any]:
    for operations in result["paths"].values():
        for operation in operations.values():
            bodies = operation.get("requestBody", {}).get("content", {})
            for body in bodies.values():
                name = body["schema"]["$ref"].rpartition("/")[2]
                example = EXAMPLES.get(name.removesuffix("Request"), {})
                if _JSON in bodies:
                    bodies[_JSON]["example"] = example
                else:
                    _fill_form(result["components"]["schemas"][name]["properties"], example)
    return result


def _fill_form(fields: dict[str, dict[str, Any]], example: dict[str, Any]) -> None:
    """An upload's form takes an example for each field. The API reads a blank as no value."""
    for name, field in fields.items():
        if field.get("format") != "binary" and name != "mapping":  # A mapping has its own example.
            blank: Any = [] if field.get("type") == "array" else ""
            field["example"] = example.get(name, field.get("default", blank))

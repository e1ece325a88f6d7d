"""Rebuild docs/results.schema.json from the results' types."""

import json
from pathlib import Path

from pydantic.json_schema import GenerateJsonSchema

from mkreport.results.report import FORMAT, Results


class WithoutFieldTitles(GenerateJsonSchema):
    def field_title_should_be_set(self, schema: object) -> bool:
        return False


schema = {
    "$schema": "https://json-schema.org/draft/2020-12/schema",
    **Results.model_json_schema(mode="serialization", schema_generator=WithoutFieldTitles),
    "title": f"mkreport results, format {FORMAT}",
}
text = json.dumps(schema, indent=1, ensure_ascii=False) + "\n"
(Path(__file__).parents[1] / "docs" / "results.schema.json").write_text(text, encoding="utf-8")

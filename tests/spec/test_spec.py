import tomllib
from pathlib import Path

import pytest

from mkreport import MkreportError
from mkreport.spec.printing import spec_text
from mkreport.spec.sources import examples, job_for, nested
from mkreport.spec.validation import validate

DATA = '[data]\npath = "t.csv"\ntarget = "y"\n'


def job(text, **flags):
    Path("specs").mkdir(exist_ok=True)
    Path("specs/weekly.toml").write_text(text)
    return job_for("specs/weekly.toml", nested(flags))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('titel = "x"\n' + DATA, "unknown key 'titel'. Did you mean 'title'"),
        (DATA + 'exlcude = ["a"]', "unknown key 'data.exlcude'. Did you mean 'exclude'"),
        (DATA + "folds = 3", r"It belongs under \[evaluation\]"),
        (DATA + '[columns.a]\nunits = "kg"', "'columns.a.units'. Did you mean 'unit'"),
        (DATA + "[evaluation]\nfolds = 1", "evaluation.folds must be greater than or equal to 2"),
        (DATA + "[evaluation]\nholdout = 25", "evaluation.holdout must be a fraction"),
        (DATA + '[evaluation]\ngroup = "a"\ntime = "b"', "either group or time"),
        (DATA + '[pruning]\nselect = "best"', 'pruning.select must be "min"'),
        (DATA + '[style]\nsections = ["sumary"]', "style.sections must be 'summary'"),
        (DATA + "[style]\nsections = []", "style.sections must not be empty"),
        (f'title = "{"x" * 201}"\n' + DATA, "title must have at most 200 characters"),
        (DATA + "[models.mine]", "no built-in model 'mine'"),
        ('[data]\ntarget = "y"', "data.path is missing"),
        ("[data\n", "not valid TOML.*line 1"),
        pytest.param("title = " + "[" * 2000 + "]" * 2000, "nested more than", id="deep list"),
        pytest.param("title = " + "{a=" * 2000 + "1" + "}" * 2000, "nested more", id="deep table"),
        pytest.param("[models.m.params" + ".a" * 2000 + "]", "nested more than", id="deep key"),
        pytest.param("title = " + "1" * 5000, "not valid TOML", id="long number"),
    ],
)
def test_a_fault_in_a_spec_is_named(text, message):
    with pytest.raises(MkreportError, match=message):
        job(text)


def test_features_given_as_flags_overrule_the_specs_exclusions():
    assert job(DATA + 'exclude = ["a"]', features=("a", "b")).spec.data.exclude == ()


def test_paths_are_relative_to_the_spec_and_flags_override_it():
    text = DATA + '[evaluation]\nseed = 4\ngroup = "g"\n[models.ols]\n[models.mine]\nkind = "lasso"'
    found = job(text, target="z", time="t", models=("mine", "tree"))
    assert (found.name, found.folder / found.spec.data.path) == ("weekly", Path("specs/t.csv"))
    evaluation = found.spec.evaluation
    assert (found.spec.data.target, evaluation.seed, evaluation.group, evaluation.time) == (
        "z",
        4,
        None,
        "t",
    )
    assert {name: model.kind for name, model in found.spec.models.items()} == {
        "mine": "lasso",
        "tree": None,
    }


@pytest.mark.parametrize("name", examples())
def test_a_printed_spec_reads_back_the_same(name):
    found = job_for(name, {})
    again = validate(tomllib.loads(spec_text(found)))
    paths = {key for key in ("path", "predict") if getattr(found.spec.data, key)}
    for key in paths:
        assert Path(getattr(again.data, key)) == found.folder / getattr(found.spec.data, key)
    without_path = {"data": paths}
    assert again.model_dump(exclude=without_path) == found.spec.model_dump(exclude=without_path)

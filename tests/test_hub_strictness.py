"""What the real Hub refuses is caught before it is asked, and its refusals end in plain words."""

import json

import pytest
import yaml
from huggingface_hub import HfApi, ModelCard
from stand_in import Repo, faults
from tiny import question_rows, vocabulary_rows

from modeling_qde import InputError, export_dataset, push
from modeling_qde.hub.metadata import to_yaml
from modeling_qde.hub.model_card import model_card
from modeling_qde.model.records import Origin
from modeling_qde.pretrained.models import read_config

pytest_plugins = ["stand_in"]
pytestmark = pytest.mark.usefixtures("hub")


@pytest.mark.parametrize("line", ["language: jp", "license: apache2", "model-index:\n- name: 08"])
def test_the_stand_in_refuses_bad_metadata(hub, line):
    hub.repos["me/model"] = Repo(private=True)
    card = f"---\n{line}\n---\n".encode()
    with pytest.raises(ValueError, match="Invalid metadata"):
        HfApi().upload_file(path_or_fileobj=card, path_in_repo="README.md", repo_id="me/model")


def test_text_that_looks_like_a_number_is_quoted():
    names = ["08", "7", "1e3", "+.5", "0o7", "1.", "no", "0x1F"]
    assert to_yaml({"names": names, "value": 1e-05}).splitlines() == [
        "names:",
        *(f"- '{n}'" for n in names),
        "value: 1.0e-05",
    ]


def test_a_card_holds_only_what_the_hub_takes(hub, vocabulary_model, caplog):
    hub.repos["datasets/me/bank"] = Repo(False, {"README.md": b"---\nlicense: [mit, apache-2.0]\n---\n"})
    config = read_config(vocabulary_model)
    config.record = json.loads(json.dumps(config.record).replace('"de"', '"08"'))
    config.strata = ["jp", "cz", "no", "cn", "es-mx", "08"]
    config.note(dataset=Origin("me/bank"))
    text = model_card(config, "me/2024", None)
    card = ModelCard(text)
    assert faults(text) == [] and "config: '08'" in text
    assert (card.data.language, card.data.license) == (["en", "no", "zh", "es"], None)
    assert "jp, cz, 08" in caplog.text and "| mit and apache-2.0 |" in text


@pytest.mark.parametrize(
    ("licence", "meant"), [("apache2", "apache-2.0"), ("MIT", "mit"), ("mit and apache-2.0", "one id")]
)
def test_a_dry_run_refuses_a_licence_that_the_hub_lacks(question_model, licence, meant):
    with pytest.raises(InputError, match=f"not a Hub licence id.*{meant}"):
        push(question_model, "me/model", licence=licence, dry_run=True)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("- de", "- jp", "'jp' is no ISO 639 code"),
        ("license: mit", "license: apache2", "not a Hub licence id"),
        ("config_name: de", "config_name: 08", "put it in quotes"),
        ("path: de/train.parquet", "path: ../other/all/train.parquet", "outside the folder"),
    ],
)
def test_a_dry_run_checks_an_edited_dataset_card(tmp_path, old, new, message):
    for name in ("bank", "other"):
        export_dataset(vocabulary_rows(4, ["de", "es", "cz"]), tmp_path / name, licence="mit")
    card = tmp_path / "bank/README.md"
    assert yaml.safe_load(card.read_text().split("\n---\n")[0])["language"] == ["en", "de", "es"]
    card.write_text(card.read_text().replace(old, new))
    with pytest.raises(InputError, match=message):
        push(tmp_path / "bank", "me/bank", dry_run=True)


def test_a_card_that_only_the_hub_refuses_leaves_no_repository(hub, tmp_path):
    export_dataset(question_rows(4), tmp_path / "bank", licence="wtfpl")
    with pytest.raises(InputError, match=r"refuses the card's metadata.*wtfpl"):
        push(tmp_path / "bank", "me/bank")
    assert hub.repos == {}


def test_weights_go_through_lfs_and_a_failure_there_is_explained(hub, unchecked, question_model, tmp_path):
    hub.part_size, hub.refuses_parts = 20_000, True
    with pytest.raises(
        InputError, match=r"nothing was committed .*model\.safetensors.*run the command again"
    ):
        push(question_model, "me/model", output=tmp_path / "export")
    assert hub.repos["me/model"].commits == 0
    hub.refuses_parts = False
    (tmp_path / "export/bank.csv").write_text("secret")
    push(question_model, "me/model", output=tmp_path / "export", overwrite=True)
    weights = (tmp_path / "export/model.safetensors").read_bytes()
    assert list(hub.objects.values()) == [weights] == [hub.repos["me/model"].files["model.safetensors"]]
    assert len(weights) > hub.part_size
    assert (tmp_path / "export/bank.csv").exists() and "bank.csv" not in hub.repos["me/model"].files

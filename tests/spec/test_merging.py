import copy

import pytest
from hypothesis import given
from hypothesis import strategies as st

from lutbench.errors import LutbenchError
from lutbench.spec import merge

BASE = {
    "model": {
        "class_path": "WaveLUT",
        "init_args": {
            "generator": {"class_path": "WaveletBases", "init_args": {"size": 9}},
            "denoiser": "DDFN",
            "losses": {"pixel": "Charbonnier", "smooth": {"class_path": "Smoothness", "init_args": {"weight": 2}}},
        },
    }
}


@pytest.mark.parametrize(
    "overlay",
    [
        {"model": {"init_args": {"losses": {"smooth": None}}}},
        {"model": {"losses": {"smooth": None}}},
        {"model.losses.smooth": None},
        {"model.init_args.losses": {"smooth": None}},
    ],
)
def test_dropping_one_loss_keeps_the_others(overlay):
    assert merge(BASE, overlay)["model"]["losses"] == {"pixel": "Charbonnier", "smooth": None}


def test_dropping_a_loss_that_is_not_there_is_refused():
    with pytest.raises(LutbenchError, match=r"'smoth'\. Did you mean 'smooth'"):
        merge(BASE, {"model.losses.smoth": None})


def test_arguments_reach_a_plugin_that_was_only_named():
    assert merge(BASE, {"model.denoiser.width": 4})["model"]["denoiser"] == {"class_path": "DDFN", "width": 4}


def test_another_class_starts_afresh_and_the_same_class_does_not():
    assert merge(BASE, {"model.generator": "Other"})["model"]["generator"] == {"class_path": "Other"}
    assert merge(BASE, {"model.generator": "WaveletBases"})["model"]["generator"]["size"] == 9


def test_the_trainer_keeps_its_init_args():
    logger = {"class_path": "a.B", "init_args": {"x": 1}}
    merged = merge({"trainer": {"logger": logger}}, {"trainer": {"logger": {"init_args": {"y": 2}}}})
    assert merged["trainer"]["logger"]["init_args"] == {"x": 1, "y": 2}


keys = st.sampled_from("abc")
configs = st.dictionaries(keys, st.recursive(st.integers(), lambda inner: st.dictionaries(keys, inner), max_leaves=6))


@given(configs, configs)
def test_merging_is_repeatable_and_leaves_its_arguments_alone(base, overlay):
    before = copy.deepcopy((base, overlay))
    merged = merge(base, overlay)
    assert merge(merged, overlay) == merged
    assert merged.keys() == base.keys() | overlay.keys()
    assert (base, overlay) == before


MIXED = {"data": {"class_path": "Mixture", "parts": {"dark": "Darkened"}}, "model": {"class_path": "NLUT"}}


@pytest.mark.parametrize("key", ["data.parts.drak", "data.repeats.dark", "model.losses.style"])
def test_dropping_any_entry_that_is_not_there_is_refused(key):
    with pytest.raises(LutbenchError, match=f"entry to drop from {key.rpartition('.')[0]}"):
        merge(MIXED, {key: None})


def test_null_still_clears_an_argument_and_a_saved_config_keeps_what_it_dropped():
    assert merge(MIXED, {"data.parts.dark.quality": None})["data"]["parts"]["dark"]["quality"] is None
    saved = {"model": {"class_path": "NLUT", "losses": {"style": None}}}
    assert merge(MIXED, saved)["model"] == saved["model"]


def test_flags_append_to_the_trainers_lists_and_reach_their_last_item():
    merged = {}
    for flag in ({"trainer.callbacks+": "a.B"}, {"trainer.callbacks+": "a.C"}, {"trainer.callbacks.x": 1}):
        merged = merge(merged, flag)
    assert merged == {"trainer": {"callbacks": ["a.B", {"class_path": "a.C", "init_args": {"x": 1}}]}}

"""Every built-in passes the checks that plugin authors are given. A newly registered one joins by itself."""

import pytest

from lutbench import registry, spec, testing
from lutbench.assets import ASSETS, FOLDER_VARIABLE
from lutbench.generators import Generator
from lutbench.lut import LUT
from lutbench.media import write_rgb
from lutbench.ops.pictures import to_array

BUILT_IN = [entry for kind in registry.KINDS for entry in registry.entries(kind) if entry.package == "lutbench"]

NO_DOWNLOAD = {"vgg": 16, "vgg_weights": "random"}
WAVELET = {"class_path": "WaveletBases", "size": 5, "prior_size": 3, "width": 2}
NEURAL = {"class_path": "NeuralLUT", "bases": 4, "own_rank": 3, "cross_rank": 3, "size": 9, "width": 4, "side": 16}
NEURAL |= {"kernel": 1, **NO_DOWNLOAD}
LIGHTING = {"class_path": "LightingPrior", "fusion": "DynamicFusion", "width": 2}
TUNING = {"losses": {"palette": "Palette"}, "steps": 2, "side": 16}
SEQUENCES = {"size": [32, 24], "crop": 16}

# What a plugin requires, and what makes it quick. The others are checked with their defaults.
ARGUMENTS = {
    "LUTModule": {"generator": WAVELET, "prior": LIGHTING, "denoiser": "DDFN", "losses": {"pixel": "MSE"}},
    "WaveLUT": {"generator": WAVELET, "prior": LIGHTING, "losses": {"pixel": "Charbonnier"}},
    "NLUT": {
        "generator": NEURAL,
        "losses": {"palette": "Palette"},
        "metrics": [{"class_path": "StyleLoss", **NO_DOWNLOAD}],
    },
    "WaveletBases": WAVELET,
    "NeuralLUT": NEURAL,
    "LightingPrior": LIGHTING,
    "ClipFourier": {"amplitude_share": 0.3},
    "Style": NO_DOWNLOAD,
    "Content": NO_DOWNLOAD,
    "StyleLoss": {"side": 16, **NO_DOWNLOAD},
    "ContentLoss": {"side": 16, **NO_DOWNLOAD},
    "WarpedLPIPS": {"gap": 2},
    "TorchMetric": {"name": "UniversalImageQualityIndex"},
    "FineTuner": TUNING,
    "SmoothTuner": TUNING,
    "Takes": {"frames": 3, "size": [32, 48], "variants": 1, "crop": 16},
    "UnevenLight": {"train": ["0"], "validation": ["1"], "test": ["2"], "frames": 1, "size": [32, 48], "crop": 16},
    "FollowedCrops": {"crop": 16, "run": 2},
    "RandomGrades": {"crop": 24, "count": 2},
    "CarriedLooks": {"count": 2},
    "Relit": {"backlit": 0.4, "night": 0.6, "lamps": 0.5, "logos": 0.5, "crop": 16},
    "Views": {"side": 16, "crop": 16, "repeats": {"pairs": 2}},
    "DemoPhotos": {"variants": 1, "crop": 16},
    "StylePhotos": {"side": 24, "crop": 16},
    "SDSD": {"subset": "indoor", **SEQUENCES},
    "SMID": SEQUENCES,
    "DID": SEQUENCES,
    "DSEC": SEQUENCES,
}
CHECK_ARGUMENTS = {
    "NIQE": {"size": (193, 291), "frames": 2},
    "FittedNIQE": {"size": (193, 291), "frames": 2},
    "DSEC": {"splits": ["test"]},
    "StylePairs": {"splits": ["test"]},
    "CarriedLooks": {"splits": ["test"]},
    "PST50": {"splits": ["test"]},
    "DarkVideo": {"splits": ["test"]},
    "KnownGrades": {"splits": ["test"]},
}
GENERATORS = {"LightingPrior": WAVELET, "FineTuner": NEURAL, "SmoothTuner": NEURAL}
DOWNLOADS = {
    "LPIPS": ["vgg16"],
    "WarpedLPIPS": ["vgg16"],
    "NIQE": ["niqe"],
    "BRISQUE": ["brisque_model", "brisque_range"],
}
# Pairs of folders to fill with pictures. A dataset that is not listed gets the first layout.
LAYOUTS = {
    "Paired": [(f"{part}/input", f"{part}/target") for part in ("train", "test")],
    "Unpaired": [(part, "../unused") for part in ("train", "test")],
    **dict.fromkeys(["Darkened", "Relit", "Takes", "DarkVideo", "UnevenLight"], (("../unused", "."),)),
    **dict.fromkeys(["StylePhotos", "CarriedLooks", "RandomGrades"], (("../unused", "."),)),
    "PST50": [("content_709", "paired_gt"), ("content_log", "paired_style")],
    "StylePairs": [("content", "style")],
    "KnownGrades": [("dark", "bright")],
    "SDSD": [(f"indoor_np/input/pair{n}", f"indoor_np/GT/pair{n}") for n in (1, 2, 13)],
    "SMID": [(f"SMID_LQ_np/000{n}", f"SMID_Long_np/000{n}") for n in (1, 2, 7)],
    "DID": [(f"input/video{n}", f"GT/video{n}") for n in (1, 2, 9)],
    "DSEC": [("night/images/left/rectified", "../unused")],
}


def dataset_arguments(name, folder):
    root = folder / "root"
    root.mkdir()
    for seed, sides in enumerate(LAYOUTS.get(name, LAYOUTS["Paired"])):
        testing.write_pairs(*(root / side for side in sides), [f"{n}.png" for n in range(4)], seed=seed)
    if name in ("CarriedLooks", "RandomGrades"):
        testing.write_pairs(folder / "unused", root, [f"more-{n}.png" for n in range(4)], seed=9)
        for look, strength in {"soft": 0.8, "dim": 0.5}.items():
            LUT.from_table(strength * LUT.identity().to_table()).write(folder / f"{look}.cube")
        return {"root": root, "looks": folder}
    if name == "KnownGrades":
        LUT.identity().write(folder / "look.cube")
        return {"root": root, "luts": folder}
    if name in ("Mixture", "FollowedCrops", "Views"):
        return {"parts": {"pairs": {"class_path": "Paired", "root": root}}}
    return {} if name == "DemoPhotos" else {"root": root}


@pytest.mark.parametrize("entry", BUILT_IN, ids=lambda entry: f"{entry.kind}-{entry.name}")
def test_built_in(entry, tmp_path, request, monkeypatch):
    for asset in DOWNLOADS.get(entry.name, []):
        if ASSETS[asset].find() is None:
            monkeypatch.setenv(FOLDER_VARIABLE, str(request.getfixturevalue("shared") / "metrics"))
        if ASSETS[asset].find() is None:
            pytest.skip(f"needs the download `lutbench fetch {asset}`")
    arguments = {"class_path": entry.name, **ARGUMENTS.get(entry.name, {})}
    if entry.kind == "datasets":
        arguments |= dataset_arguments(entry.name, tmp_path)
    if entry.name == "Outputs":
        arguments["folder"] = tmp_path
        for index, frame in enumerate(to_array(testing.sample_clips(1, 3)[0], "uint8")):
            write_rgb(tmp_path / "sample" / f"{index}.png", frame)
    options = dict(CHECK_ARGUMENTS.get(entry.name, {}))
    if entry.name in GENERATORS:
        options["generator"] = spec.build(GENERATORS[entry.name], Generator)
    check = getattr(testing, f"check_{registry.singular(entry.kind)}")
    check(spec.build(arguments, registry.base_class(entry.kind)), **options)


def test_every_kind_has_a_built_in():
    assert {entry.kind for entry in BUILT_IN} == set(registry.KINDS)

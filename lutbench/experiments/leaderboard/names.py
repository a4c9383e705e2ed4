"""Metrics' names as papers print them."""

import re

_ACRONYMS = {"psnr", "ssim", "lpips", "niqe", "brisque", "ciede2000", "mabd", "pi"}
_NAMES = {
    r"psnr_ref_mean": "PSNR (ref. mean)",
    r"ssim_ref_mean": "SSIM (ref. mean)",
    r"ssim_grey": "SSIM (grey)",
    r"ssim_grey_ref_mean": "SSIM (grey, ref. mean)",
    r"niqe_ycbcr": "NIQE (Y)",
    r"niqe_fitted": "NIQE (fitted)",
    r"warped_lpips_(\d+)": r"Warped LPIPS (gap \1)",
    r"warped_lpips_(\d+)_raft": r"Warped LPIPS (gap \1, RAFT)",
    r"warping_error_raft": "Warping error (RAFT)",
}


def metric_name(key: str) -> str:
    for pattern, name in _NAMES.items():
        if match := re.fullmatch(pattern, key):
            return match.expand(name)
    name = " ".join(word.upper() if word in _ACRONYMS else word for word in key.split("_"))
    return name[:1].upper() + name[1:]

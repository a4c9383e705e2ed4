from tests.media.tools import ffmpeg


def test_the_apply_suite_runs_beside_ffmpeg(cli):
    ffmpeg("-version")
    table = cli("bench", "apply", "--jobs", "ultrafast", "photo", "--frames", 2, "--repeats", 1).out
    assert "2 frames of 1080p, ultrafast" in table
    assert table.count("ffmpeg lut3d") == 2

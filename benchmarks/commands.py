"""Whole commands, start-up and files included: python benchmarks/commands.py"""

import tempfile
from pathlib import Path

from common import command, data, large_cbct, table

if __name__ == "__main__":
    test, demo = data() / "pxi/abdi/test", data() / "cbct/sts2024-demo"
    with tempfile.TemporaryDirectory() as folder:
        out, project, large = (Path(folder, name) for name in ("out", "project", "large.nii.gz"))
        large_cbct(large, 0)
        commands: dict[str, list[object]] = {
            "`--help`": ["--help"],
            "`segment`, 19 panoramics of about 3000x1250": ["segment", test / "image", "-o", out],
            "`evaluate` on those": ["evaluate", out, test / "mask"],
            "`segment`, one CBCT of 360x290x270": ["segment", data() / "cbct/real", "-o", out],
            "`segment`, one CBCT of 640x640x400": ["segment", large, "-o", out],
            "`evaluate`, two pairs of large CBCT masks": ["evaluate", demo / "segs", demo / "gts"],
            "`import`, those 19 panoramics with masks": ["import", project, test, "--accept"],
            "`status`": ["status", project],
            "`export`, 19 masks": ["export", project, "-o", Path(folder, "export")],
        }
        table(
            ["command", "seconds", "GB"],
            [[name, *command(*words)] for name, words in commands.items()],
        )

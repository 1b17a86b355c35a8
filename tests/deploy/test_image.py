import errno
from pathlib import Path

import pytest

from support import PROVIDER, converse, eventually, fetch, run

DATA = "/var/lib/clarigate"


def test_it_holds_a_conversation_and_stops_when_told(image, start, tmp_path):
    settings, files = image
    # A new volume begins as a copy of the image's folder, with its owner.
    volume = tmp_path / "volume"
    run("cp", "--archive", files / DATA.lstrip("/"), volume)
    arguments = [*settings["Cmd"], "--upstream", f"http://{PROVIDER}/v1"]
    with start(arguments, {}, {DATA: (volume, "rw")}) as gateway:
        eventually(lambda: fetch(8788, "/readyz"))
        converse()

        process = Path(f"/proc/{gateway.pid}")
        status = (process / "status").read_text()
        assert "Uid:\t65532" in status and f"CapEff:\t{0:016}" in status
        with pytest.raises(OSError) as refusal:
            (process / "root/file").touch()
        assert refusal.value.errno == errno.EROFS

        gateway.terminate()
        assert gateway.wait(30) == 0
    assert {file.stat().st_uid for file in volume.iterdir()} == {65532}

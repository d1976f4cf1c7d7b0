"""`vinculum kb build --dump`, from the files to a lookup."""

import gzip
import re
import subprocess
import sys

from tests.sources.dumps import multistream, page_props, save
from vinculum.ingest.knowledge import open_knowledge
from vinculum.kb.sources.needs import announce_files


def build(*arguments):
    command = [sys.executable, "-m", "vinculum", "kb", "build", *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, check=False)


def test_sources_combine_and_a_failed_build_keeps_the_snapshot(tmp_path):
    dump, props = save(tmp_path, "a.xml.bz2", multistream()), save(tmp_path, "p.sql.gz", gzip.compress(page_props()))
    priors = save(tmp_path, "wikidict.tab", b"Rave Green\tSounders\t0.9\n")
    out = tmp_path / "kb"
    built = build("--dump", dump, props, "--crosswikis", priors, "--out", out)
    assert built.returncode == 0, built.stderr

    failed = build("--dump", save(tmp_path, "cut.xml.bz2", multistream()[:-200]), props, "--out", out)
    assert failed.returncode != 0
    assert "cut.xml.bz2 is cut short" in failed.stderr
    assert "Traceback" not in failed.stderr

    knowledge = open_knowledge(out)
    for name, qid in [("Rave Green", "Q632511"), ("Emerald City", "Q5083"), ("Rain City", "Q5083")]:
        assert [knowledge.entity(candidate.key).qid for candidate in knowledge.lookup(name).candidates] == [qid]
    assert knowledge.snapshot.manifest.counts["entities"] == 3


def test_a_long_build_from_files_says_what_it_needs(tmp_path, caplog):
    small, large = save(tmp_path, "small.xml.bz2", multistream()), tmp_path / "large.xml.bz2"
    with large.open("wb") as sparse:
        sparse.truncate(27 * 10**9)
    with caplog.at_level("INFO", "vinculum"):
        announce_files([small], [], [], tmp_path / "new" / "kb")
        assert not caplog.text
        announce_files([large], [], [], tmp_path / "new" / "kb")
    assert re.search(r"no download, and about .* to build\n.*disk: about 27.0 GB of working space", caplog.text)

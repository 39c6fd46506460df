"""`sayso turns`, from the points file to the result files."""

import csv
import json

import pytest

from agent.cli.main import main
from agent.turnlab import scoring, streaming
from agent.turnlab.points import Labels, Point
from agent.turnlab.timeline import Stream, Timeline
from executors.errors import SaysoError
from tests.turnlab.calls import call, write_call

HEADER = "file,decision_ms,may_reply\n"


@pytest.fixture
def points(tmp_path):
    return write_call(tmp_path)


@pytest.fixture
def turns(points, tmp_path, capsys):
    def run(action, *options):
        assert (
            main(["turns", action, str(points), "--out", str(tmp_path / "out"), "--json", *options])
            == 0
        )
        return json.loads(capsys.readouterr().out)

    return run


def rows(file):
    return list(csv.DictReader(file.read_text().splitlines()))


def test_a_point_takes_the_last_fresh_score_and_one_half_is_no_reply():
    stream = Stream(file="a", time_ms=[100, 200, 300], score=[0.9, 0.5, 0.51])
    timeline = Timeline(detector="mine", update_ms=100, streams=[stream])
    places = [("a", 99), ("a", 100), ("a", 199), ("a", 299), ("a", 500), ("a", 501), ("b", 300)]
    made = scoring.predictions(
        timeline, [Point(file=file, decision_ms=ms, may_reply=True) for file, ms in places]
    )
    assert [it.outcome() for it in made] == [
        "unavailable",
        "TP",
        "TP",
        "FN",
        "TP",
        "unavailable",
        "unavailable",
    ]
    figures = scoring.figures(made)
    assert (figures["accuracy"], figures["balanced_accuracy"], figures["unavailable"]) == (
        0.75,
        None,
        3,
    )


def test_it_writes_every_result_and_leaves_the_recording_alone(turns, tmp_path):
    before = (tmp_path / "call.wav").read_bytes()
    comparison = turns("eval", "--detector", "silence")
    assert [it["condition"] for it in comparison["results"]] == ["both", "user-only"]
    folder = tmp_path / "out" / "silence" / "both"
    summary = json.loads((folder / "summary.json").read_text())
    assert (summary["accuracy"], summary["balanced_accuracy"], summary["fn"]) == (1 / 3, 0.5, 2)
    assert summary["per_call"]["call.wav"]["points"] == 3 and len(summary["hashes"]["code"]) == 64
    assert all(0 <= float(row["score_age_ms"]) < 40 for row in rows(folder / "predictions.csv"))
    assert [row["outcome"] for row in rows(folder / "errors.csv")] == ["FN", "FN"]
    assert len(rows(folder / "thresholds.csv")) == 19
    cut_offs = {row["wait_ms"]: row["false_cutoffs"] for row in summary["policy"]}
    assert (cut_offs[600], cut_offs[1500]) == (1, 0)
    assert (tmp_path / "call.wav").read_bytes() == before


def test_changed_labels_are_scored_without_running_a_detector(turns, points, monkeypatch):
    turns("eval", "--detector", "silence")
    monkeypatch.setattr(streaming, "scores", lambda *_: pytest.fail("a detector ran"))
    points.write_text(points.read_text().replace(",1,0,", ",0,0,"))
    for again in ["rescore"], ["eval", "--detector", "silence"]:
        assert turns(*again)["results"][0]["accuracy"] == 2 / 3


def test_window_figures_are_kept_apart(turns, tmp_path):
    turns("eval", "--detector", "silence")
    windowed = turns("eval", "--detector", "silence", "--window")
    assert {it["mode"] for it in windowed["results"]} == {"window"}
    assert windowed["results"][0]["unavailable"] == 0
    assert {it["mode"] for it in turns("rescore")["results"]} == {"streaming"}


def test_another_models_timeline_is_imported_and_its_compute_time_counts(turns, tmp_path):
    def imported(compute_ms):
        times = range(0, 9000, 50)
        streams = [
            {
                "file": "call.wav",
                "channel": channel,
                "time_ms": list(times),
                "score": [
                    int(
                        any(
                            may and own == channel and 0 <= at - ms + 100 < 700
                            for ms, may, own in call(8000)[1]
                        )
                    )
                    for at in times
                ],
                "compute_ms": [compute_ms] * len(times),
            }
            for channel in (0, 1)
        ]
        (file := tmp_path / "theirs.json").write_text(
            json.dumps({"detector": "oracle", "update_ms": 50, "streams": streams})
        )
        (result,) = turns("eval", "--timeline", str(file))["results"]
        return result["accuracy"], next(
            it["false_cutoffs"] for it in result["policy"] if it["wait_ms"] == 600
        )

    assert (imported(0), imported(700)) == ((1, 0), (1, 1))


def test_the_smoke_mode_passes_a_detector_and_catches_one_that_is_not_repeatable(
    turns, points, monkeypatch
):
    assert all(turns("smoke", "--detector", "silence")["silence"].values())
    calls = iter(range(10**6))
    monkeypatch.setattr("agent.turn_end.silence.logistic", lambda _: next(calls) % 997 / 1000)
    assert main(["turns", "smoke", str(points), "--detector", "silence"]) == 1


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("file,time\na.wav,1\n", "decision_ms, may_reply"),
        (HEADER, "from 1 to"),
        (f"{HEADER}a.wav,soon,1\n", "line 2: decision_ms is 'soon'"),
        (f"{HEADER}a.wav,1,1\n\na.wav,1,2\n", "line 4: may_reply is '2'"),
        (f"{HEADER}a.wav,1,200,1\n", "more cells than columns"),
        (
            "file;decision_ms;may_reply\ra.wav;900;1.0\ra.wav;1.200;1\r",
            "line 3: 1.200 is ambiguous",
        ),
    ],
)
def test_a_bad_points_file_names_the_line(tmp_path, text, cause):
    (file := tmp_path / "points.csv").write_text(text)
    with pytest.raises(SaysoError, match=cause):
        Labels.read(file)


def test_saving_keeps_the_files_form_and_never_overwrites_another_edit(tmp_path):
    text = "My calls;;;\r\nFile;Decision ms;May reply;Notiz\r\na.wav;100;1;grüß\r\na.wav;900;0;\r\n"
    (file := tmp_path / "points.csv").write_bytes(text.encode("utf-16"))
    labels = Labels.read(file)
    labels.save([labels.points[0].model_copy(update={"decision_ms": 150}), labels.points[1]])
    assert file.read_bytes() == text.replace("100", "150").encode("utf-16")
    with pytest.raises(SaysoError, match="changed on disk"):
        labels.save(labels.points)

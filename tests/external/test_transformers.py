import io

from tests.speech import spoken


def test_the_transformers_pipeline_completes_a_spoken_command(start):
    user = start(stt="transformers", transformers_model="openai/whisper-tiny")
    result = user.says("", audio=io.BytesIO(spoken("Please make a new folder called projects.")))
    assert [(use.name, use.model) for use in result.backends] == [
        ("transformers", "openai/whisper-tiny")
    ]
    user.approves(result)
    assert (user.root / "projects").is_dir()


def test_the_language_is_one_of_the_users(start):
    runtime = start(
        stt="transformers", transformers_model="openai/whisper-tiny", languages="de,fr"
    ).runtime
    assert runtime.transcribe(io.BytesIO(spoken("List my files."))).language in ("de", "fr")
